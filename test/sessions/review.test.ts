import { chmod, rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'
import { modelInput, undo } from './story.ts'

test('a line that two attempts wrote alike leads to the attempt on show', async ({ project }) => {
  await project.write('a.txt', 'start\n')
  await project.repo()
  const { api } = project
  const branchId = (await project.locate()).branch.id
  const attempt = async (label: string) =>
    (await api.turns.wait(await api.turns.spawn({ branchId, label, prompt: '!echo same >>a.txt' }))).id
  const ids = [await attempt('first'), await attempt('second')]

  for (const id of ids) {
    const { projectId, files } = await api.review.diff({ scope: { type: 'commit', id } })
    const line = { projectId, path: 'a.txt', blob: files[0]!.after!.blob!, line: 2 }
    expect(await api.review.blame({ ...line, fromId: id })).toMatchObject({ commitId: id })
  }
})

test.for(['utf16le', 'latin1'] as const)(
  'a file in %s is compared and traced by line',
  async (encoding, { project }) => {
    const bytesOf = (text: string) => Buffer.from(encoding === 'utf16le' ? `\uFEFF${text}` : text, encoding)
    await project.write('a.txt', bytesOf('un\ndeux\n'))
    await project.write('../next', bytesOf('un\ndéjà\n'))
    const { id } = await project.exec('cp ../next a.txt')
    const { api } = project
    const { projectId, files } = await api.review.diff({ scope: { type: 'commit', id } })
    const [before, after] = [files[0]!.before!.blob!, files[0]!.after!.blob!]

    expect(await api.review.textDiff({ projectId, before, after })).toMatch(/^@@ -1,2 \+1,2 @@\n.*un\n-deux\n\+déjà\n$/)
    const writerOf = (line: number) => api.review.blame({ projectId, path: 'a.txt', blob: after, line })
    expect([await writerOf(1), (await writerOf(2))?.commitId]).toEqual([null, id])
  },
)

test('a draft outlives the host, and goes with its session', async ({ project }) => {
  const { session, branch } = await project.locate()
  const draft: ReviewDraft = { type: 'context', id: 'one', branchId: branch.id, original: 'a', text: 'b' }
  await project.api.review.saveDraft({ draft })
  await project.restart()
  expect(await project.api.review.drafts()).toEqual([draft])

  await project.api.sessions.delete({ sessionId: session.id })
  expect(await project.api.review.drafts()).toEqual([])
  await expect(project.api.review.saveDraft({ draft })).rejects.toThrow(/There is no branch/)
})

test('uncommitted files are compared with what a checkout would write, however many there are', async ({ project }) => {
  const many = Array.from({ length: 300 }, (_, index) => `many/${index}.txt`)
  const committed: Record<string, string> = {
    ...Object.fromEntries(many.map((path) => [path, `${path}\n`])),
    'a "b" 語\n.crlf': 'one\r\ntwo\r\n',
    'empty.txt': '',
    'unended.txt': 'missing',
  }
  await project.write('.gitattributes', '*.crlf text eol=crlf\n')
  for (const [path, text] of Object.entries(committed)) await project.write(path, text)
  await symlink('empty.txt', join(project.directory, 'link'))
  await project.repo()
  for (const path of Object.keys(committed)) await project.write(path, 'changed\r\n')
  await rm(join(project.directory, 'link'))

  const { api } = project
  const { workspaceId } = await project.locate()
  const { projectId, files } = await api.review.diff({ scope: { type: 'uncommitted', workspaceId } })
  const texts = files.map(async ({ path, before }) => {
    const content = await api.review.content({ projectId, blob: before!.blob! })
    return [path, content.type === 'text' && content.text]
  })
  expect(Object.fromEntries(await Promise.all(texts))).toEqual({ ...committed, link: 'empty.txt' })
})

/** The branch's one changed file, as its review shows it. */
async function shownFile(project: TestProject) {
  const branchId = (await project.locate()).branch.id
  const { path, after } = (await project.api.review.diff({ scope: { type: 'branch', branchId } })).files[0]!
  return { branchId, path, blob: after!.blob }
}

test('a file goes back to the start of its session only as it was shown, and the model is told', async ({
  project,
}) => {
  await project.write('a.txt', 'start\n')
  await project.exec('echo one >>a.txt')
  const outdated = await shownFile(project)
  await project.write('a.txt', 'by hand\n')
  await expect(project.api.operations.revertFile(outdated)).rejects.toThrow('a.txt has changed since it was shown')
  expect(await project.read('a.txt')).toBe('by hand\n')

  await project.api.operations.revertFile(await shownFile(project))
  expect(await project.read('a.txt')).toBe('start\n')
  expect(await modelInput(project)).toContain('The user reverted a.txt to how it was')
  await undo(project)
  expect(await project.read('a.txt')).toBe('by hand\n')
})

test.for([0, 1])(
  "hunk %i of a session's changes stays reverted through a rewind that keeps the turn which wrote it",
  async (hunk, { project }) => {
    await project.write('a.txt', '1\n2\n3\n4\n')
    const first = await project.exec(String.raw`printf 'one\n2\n3\n4\n' >a.txt`)
    await project.exec(String.raw`printf 'one\n2\n3\nfour\n' >a.txt`)
    await project.api.operations.revertFile({ ...(await shownFile(project)), hunk })
    expect(await project.read('a.txt')).toBe(hunk === 0 ? '1\n2\n3\nfour\n' : 'one\n2\n3\n4\n')

    await project.api.operations.rewind({ id: first.id })
    expect(await project.read('a.txt')).toBe(hunk === 0 ? '1\n2\n3\n4\n' : 'one\n2\n3\n4\n')
    expect((await modelInput(project)).includes('reverted one hunk of a.txt')).toBe(hunk === 0)
  },
)

test('a git that compares or merges ends with the call that wanted it, and with the host', async ({ project }) => {
  await project.write('a.txt', '1\n2\n3\n')
  const { id } = await project.exec(String.raw`printf 'one\n2\n3\n' >a.txt`)
  await project.write('a.txt', 'one\n2\nthree\n')
  const { api, beside: root } = project
  const { projectId, files } = await api.review.diff({ scope: { type: 'commit', id } })
  const [before, after] = [files[0]!.before!.blob!, files[0]!.after!.blob!]
  const endless = `case " $* " in *" diff "* | *" diff-tree "* | *" merge-tree "*) echo $$ >"${root}/pid"; exec sleep 600; esac`
  await project.write('../slow/git', `#!/bin/sh\n${endless}\nPATH="${process.env.PATH}" exec git "$@"\n`)
  await chmod(join(root, 'slow/git'), 0o755)
  vi.stubEnv('PATH', `${join(root, 'slow')}:${process.env.PATH}`)

  async function interrupt(call: Promise<unknown>, stop: () => unknown): Promise<void> {
    const refused = expect(call).rejects.toThrow('it was stopped')
    await vi.waitFor(async () => expect(await project.read('../pid')).toMatch(/\n/), 30_000)
    await stop()
    await refused
    expect(isRunning(Number(await project.read('../pid')))).toBe(false)
    await rm(join(root, 'pid'))
  }
  const calls = [
    (signal: AbortSignal) => api.review.patch({ id }, { signal }),
    (signal: AbortSignal) => api.review.hunks({ id, path: 'a.txt' }, { signal }),
    (signal: AbortSignal) => api.review.textDiff({ projectId, before, after }, { signal }),
    (signal: AbortSignal) => api.review.blame({ projectId, path: 'a.txt', blob: after, line: 1 }, { signal }),
    (signal: AbortSignal) => api.operations.revert({ id }, { signal }),
  ]
  for (const call of calls) {
    const caller = new AbortController()
    await interrupt(call(caller.signal), () => caller.abort())
  }
  await interrupt(api.operations.revert({ id }), () => project.stop())
  expect(await project.read('a.txt')).toBe('one\n2\nthree\n')
})
