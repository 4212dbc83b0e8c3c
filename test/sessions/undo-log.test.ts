import * as fc from 'fast-check'
import { expect } from 'vitest'
import { isThorough } from '../support/thorough.ts'
import { fingerprint, merge, redo, spawn, test, undo } from './story.ts'

const kinds = ['turn', 'turn', 'revert', 'rewind', 'rewind files', 'rewind conversation', 'merge'] as const
const action = fc.record({
  kind: fc.constantFrom(...kinds),
  pick: fc.nat(999),
  resolve: fc.constantFrom('keep', 'take', 'markers'),
})
const histories = await fc.sample(fc.array(action, { minLength: 12, maxLength: 12 }), {
  seed: 7,
  numRuns: Number(process.env.PLEACH_HISTORIES ?? (isThorough ? 8 : 3)),
})

const change = (pick: number) =>
  [
    `echo ${pick} >>${pick % 3}.txt`,
    `echo ${pick} >${pick % 3}.txt`,
    `rm -f ${pick % 3}.txt`,
    `mkdir -p d; echo ${pick} >d/${pick % 3}`,
  ][pick % 4]!

test.for(histories.map((actions, number) => ({ actions, number })))(
  'undo retraces every operation of history $number exactly, and redo retraces them again',
  async ({ actions }, { project }) => {
    const { api } = project
    const { session } = await project.locate()
    const state = async () => {
      const { commits } = await api.branches.transcript({ branchId: session.mainBranchId, limit: 1000 })
      const inForce = commits.filter(({ kind, reverted }) => (kind === 'turn' || kind === 'merge') && !reverted)
      return { files: fingerprint(project.directory), inForce: inForce.map(({ title }) => title) }
    }
    const logLength = async () =>
      (await api.operations.list({ projectId: session.projectId })).filter(
        ({ workspaceId }) => workspaceId === session.workspaceId,
      ).length

    const states = [await state()]
    await project.exec('echo start >0.txt')
    states.push(await state())
    for (const [index, { kind, pick, resolve }] of actions.entries()) {
      const nodes = (await api.sessions.graph({ sessionId: session.id })).filter(
        ({ branch }) => !branch.startsWith('pleach/'),
      )
      const work = nodes.filter((node) => node.kind === 'turn' || node.kind === 'merge')
      const [node, target] = [nodes[pick % nodes.length]!, work[pick % work.length]!]
      const before = await logLength()
      const rewind = (only?: 'files' | 'conversation') => api.operations.rewind({ id: node.id, only, resolve })
      const act = {
        turn: () => project.exec(change(pick)),
        revert: () => api.operations.revert({ id: target.id, resolve }),
        rewind: () => rewind(),
        'rewind files': () => rewind('files'),
        'rewind conversation': () => rewind('conversation'),
        merge: async () => merge(project, [(await spawn(project, `task${index}`, change(pick))).branch], { resolve }),
      }[kind]
      await act().catch((error) => expect(error.code, error.message).toBe('NothingToDoError'))
      if ((await logLength()) > before) states.push(await state())
    }

    for (const expected of states.slice(0, -1).toReversed()) {
      expect(await undo(project)).toMatchObject({ status: 'applied' })
      expect(await state()).toEqual(expected)
    }
    for (const expected of states.slice(1)) {
      expect(await redo(project)).toMatchObject({ status: 'applied' })
      expect(await state()).toEqual(expected)
    }
  },
)

test('work done after a reset, which its undo replaces, comes back with redo', async ({ project }) => {
  await project.repo()
  const { session, workspaceId } = await project.locate()
  const { directory } = await project.api.worktrees.create({ projectId: session.projectId, wait: true })
  await project.write(`${directory}/before.txt`, 'b')
  await project.api.worktrees.reset({ directory, askedFrom: workspaceId, wait: true })
  await project.write(`${directory}/after.txt`, 'a')
  const seen = []
  for (const move of [undo, redo, undo]) {
    await move(project)
    seen.push(fingerprint(directory).map(([path]) => path))
  }
  expect(seen).toEqual([['before.txt'], ['after.txt'], ['before.txt']])
})

test('an undo after a redo takes back what was redone, whatever came between', async ({ project }) => {
  await project.exec('echo a >a.txt')
  await undo(project)
  await project.exec('echo b >b.txt')
  await redo(project)
  await undo(project)
  expect([await project.exists('a.txt'), await project.exists('b.txt')]).toEqual([false, true])
})

test('an undone merge or revert that was made again by hand is no longer up for redo', async ({ project }) => {
  const turn = await project.exec('echo a >a.txt')
  const { branch } = await spawn(project, 'task', 'echo t >t.txt')
  for (const act of [() => merge(project, [branch]), () => project.api.operations.revert({ id: turn.id })]) {
    await act()
    await undo(project)
    await act()
    await expect(redo(project)).rejects.toThrow('nothing to redo')
  }
})

test('redoing a removal never takes a newer worktree in the same folder', async ({ project }) => {
  await project.repo()
  const { session, workspaceId: askedFrom } = await project.locate()
  const create = () => project.api.worktrees.create({ projectId: session.projectId, name: 'work', wait: true })
  const { directory } = await create()
  await project.api.worktrees.remove({ directory, askedFrom })
  const { operationId: id } = await undo(project)
  await project.api.worktrees.remove({ directory, askedFrom })
  expect(await create()).toMatchObject({ directory })
  await expect(redo(project, { id })).rejects.toMatchObject({ code: 'NothingToDoError' })
  expect(await project.exists(directory)).toBe(true)
})
