import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import type { Commit } from '../../shared/sessions.ts'
import { pixel } from '../support/images.ts'
import { testInOwnHost as test, type TestProject } from '../support/project.ts'
import { contentsOf } from './contents.ts'
import type { homes } from './homes.ts'
import { placeholder, relocate } from './relocate.ts'

const fixtures = join(import.meta.dirname, '../fixtures')
const start = { '.gitignore': '.env\n', '.env': 'KEY=1\n', 'notes.txt': 'one\r\ntwo\r\n' }

async function filesIn(project: TestProject, directory = project.directory): Promise<Record<string, string>> {
  const names = readdirSync(directory).filter((name) => name !== '.git')
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await project.read(join(directory, name))])),
  )
}

async function step(project: TestProject, verb: 'undo' | 'redo', id?: string): Promise<void> {
  const { workspaceId } = await project.locate()
  expect(await project.api.operations[verb]({ workspaceId, id })).toMatchObject({ status: 'applied', skipped: [] })
}

async function chatOf(project: TestProject): Promise<Commit[]> {
  return (await project.api.branches.transcript({ branchId: (await project.locate()).branch.id })).commits
}

async function statusOf(project: TestProject, label: string): Promise<string | undefined> {
  const { branches } = await project.api.sessions.get({ sessionId: (await project.locate()).session.id })
  return branches.find((branch) => branch.label === label)?.status
}

/** Null for a worktree that is not there. */
async function worktreeOf(project: TestProject, name: string): Promise<object | null> {
  const worktrees = await project.api.worktrees.list({ projectId: (await project.locate()).session.projectId })
  const directory = worktrees.find((worktree) => worktree.name === name)?.directory
  if (!directory) return null
  return {
    files: await filesIn(project, directory),
    head: await project.git('-C', directory, 'log', '-1', '--format=%s'),
    staged: await project.git('-C', directory, 'diff', '--cached', '--name-only'),
  }
}

const fresh = { files: start, head: 'start', staged: '' }

function withWork(name: string): object {
  const written = ['committed.txt', 'staged.txt', 'notes.txt', 'untracked.txt', '.env']
  const files = { ...start, ...Object.fromEntries(written.map((file) => [file, `${name}\n`])) }
  return { files, head: name, staged: 'staged.txt' }
}

describe.for(readdirSync(fixtures))('data that version %s stored', (version) => {
  async function open(project: TestProject, name: keyof typeof homes): Promise<void> {
    await project.stop()
    rmSync(project.home, { recursive: true })
    execFileSync('tar', ['-xzf', join(fixtures, version, `${name}.tar.gz`), '--no-same-owner', '-C', project.root])
    relocate(project.root, placeholder, project.root)
    await project.restart()
  }

  test('opens whole, and its reverts can be taken back and made', async ({ project }) => {
    await open(project, 'settled')
    expect(await contentsOf(project.api)).toMatchObject(JSON.parse(await project.read('../contents.json')))
    // The default of its day, not today's.
    expect((await project.locate()).branch.approve).toBe(version === '0.1.0' ? 'edits' : 'auto')

    const chat = await chatOf(project)
    const idOf = (words: string): string => chat.find(({ prompt }) => prompt.includes(words))!.id
    await project.api.operations.restore({ id: idOf('dropped') })
    const merge = chat.find(({ kind }) => kind === 'merge')!
    for (const id of [idOf('Edit the notes'), idOf('KEY=2'), idOf('left'), merge.id])
      await project.api.operations.revert({ id })
    expect(await filesIn(project)).toEqual({ ...start, 'dropped.txt': 'dropped\n', 'new.txt': 'new\n' })
  })

  test('has a log that can be undone to its start, and redone to its end', async ({ project }) => {
    await open(project, 'settled')
    const end = { ...(await filesIn(project)), 'undone.txt': 'undone\n' }
    await step(project, 'redo')
    expect(await filesIn(project)).toEqual(end)

    const { session, workspaceId } = await project.locate()
    const log = await project.api.operations.list({ projectId: session.projectId })
    const own = log.filter((operation) => operation.workspaceId === workspaceId)
    for (const _ of own) await step(project, 'undo')
    expect(await filesIn(project)).toEqual(start)
    for (const name of ['reset', 'removed']) expect(await worktreeOf(project, name)).toEqual(withWork(name))
    for (const name of ['red', 'blue']) {
      expect(await statusOf(project, name)).toBe('done')
      expect(await worktreeOf(project, name)).toMatchObject({ files: { [`${name}.txt`]: `${name}\n` } })
    }

    for (const _ of own) await step(project, 'redo')
    expect(await filesIn(project)).toEqual(end)
    expect(await worktreeOf(project, 'reset')).toMatchObject({ head: 'start', staged: '' })
    for (const name of ['removed', 'red', 'blue']) expect(await worktreeOf(project, name)).toBeNull()
  })

  test.for([
    ['revert-journaled', 'undo'],
    ['revert-written', 'undo'],
    ['undo-journaled', 'redo'],
  ] as const)('has its killed %s finished, which %s takes back', async ([name, verb], { project }) => {
    await open(project, name)
    expect(await filesIn(project)).toEqual(start)
    expect(await chatOf(project)).toMatchObject([{ kind: 'root' }, { reverted: true }, { kind: 'revert' }])
    await step(project, verb)
    expect(await filesIn(project)).toEqual({ ...start, 'notes.txt': 'turn\n', 'added.txt': 'turn\n' })
    await step(project, verb === 'undo' ? 'redo' : 'undo')
    expect(await filesIn(project)).toEqual(start)
  })

  test('has its killed rewind finished, which can be undone and redone', async ({ project }) => {
    const state = async (): Promise<unknown[]> => [
      await filesIn(project),
      (await chatOf(project)).filter(({ kind, reverted }) => kind === 'turn' && !reverted).length,
    ]
    const kept = { ...start, 'kept.txt': 'kept\n' }
    await open(project, 'rewind-journaled')
    expect(await state()).toEqual([kept, 1])
    await step(project, 'undo')
    expect(await filesIn(project)).toEqual({ ...kept, 'notes.txt': 'turn\n', 'added.txt': 'turn\n' })
    await step(project, 'redo')
    expect(await state()).toEqual([kept, 1])
  })

  test('has its killed restore finished, which can be undone', async ({ project }) => {
    await open(project, 'restore-journaled')
    expect(await filesIn(project)).toEqual({ ...start, 'notes.txt': 'turn\n', 'added.txt': 'turn\n' })
    expect((await chatOf(project))[1]).toMatchObject({ kind: 'turn', reverted: false })
    await step(project, 'undo')
    expect(await filesIn(project)).toEqual(start)
    expect((await chatOf(project))[1]).toMatchObject({ kind: 'turn', reverted: true })
  })

  test.for(['merge-journaled', 'merge-recorded'] as const)(
    "has its killed %s finished, with the sub-agent's worktree",
    async (name, { project }) => {
      const files = { ...start, 'red.txt': 'red\n' }
      const state = async (): Promise<unknown[]> => [
        await filesIn(project),
        await statusOf(project, 'red'),
        await worktreeOf(project, 'red'),
      ]
      await open(project, name)
      expect(await state()).toEqual([files, 'merged', null])
      await step(project, 'undo')
      expect(await state()).toEqual([start, 'done', { ...fresh, files }])
      await step(project, 'redo')
      expect(await state()).toEqual([files, 'merged', null])
    },
  )

  test.for([
    ['removal', null],
    ['reset', fresh],
  ] as const)('has its killed %s finished, which can be undone and redone', async ([name, done], { project }) => {
    await open(project, name)
    expect(await worktreeOf(project, 'side')).toEqual(done)
    await step(project, 'undo')
    expect(await worktreeOf(project, 'side')).toEqual(withWork('side'))
    await step(project, 'redo')
    expect(await worktreeOf(project, 'side')).toEqual(done)
  })

  test.for([
    ['undo-of-removal', null],
    ['undo-of-reset', fresh],
  ] as const)('has its killed %s finished, which can be redone', async ([name, redone], { project }) => {
    await open(project, name)
    expect(await worktreeOf(project, 'side')).toEqual(withWork('side'))
    const [operation] = await project.api.operations.list({ projectId: (await project.locate()).session.projectId })
    if (!operation!.undone) await step(project, 'undo')
    expect(await worktreeOf(project, 'side')).toEqual(withWork('side'))
    await step(project, 'redo')
    expect(await worktreeOf(project, 'side')).toEqual(redone)
    await step(project, 'undo')
    expect(await worktreeOf(project, 'side')).toEqual(withWork('side'))
  })

  test('has its killed turn closed, and its queue returned to the draft', async ({ project }) => {
    await open(project, 'turn')
    const turn = (await chatOf(project)).at(-1)!
    expect(turn.status).toBe('interrupted')
    expect(await filesIn(project)).toEqual({ ...start, 'notes.txt': 'one\r\n2\r\n', 'half.txt': 'half\n' })
    expect(await project.api.branches.draft({ branchId: turn.branchId })).toMatchObject({
      returned: [{ text: 'A queued message', images: [pixel] }],
    })
    await step(project, 'undo')
    expect(await project.read('notes.txt')).toBe(start['notes.txt'])
    await step(project, 'redo')
    expect(await filesIn(project)).toEqual({ ...start, 'notes.txt': 'one\r\n2\r\n', 'half.txt': 'half\n' })
  })
})
