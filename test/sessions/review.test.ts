import { rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { test } from '../support/project.ts'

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
