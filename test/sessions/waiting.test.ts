import { expect } from 'vitest'
import type { TestProject } from '../support/project.ts'
import { branchesOf, merge, redo, spawn, test, undo, whenWriting } from './story.ts'

/** Starts a command that waits for the file `go`, and answers once it runs. */
async function startWaiting(project: TestProject, call: 'send' | 'spawn', options = {}) {
  const { beside: root, env } = project
  const prompt = `!echo "$PLEACH_TURN" >${root}/id; mv ${root}/id ${root}/turn; until [ -e ${root}/go ]; do sleep 0.1; done`
  const started = await project.api.turns[call]({
    branchId: (await project.locate()).branch.id,
    prompt,
    env,
    ...options,
  })
  await expect.poll(() => project.exists(`${root}/turn`)).toBe(true)
  return {
    ...started,
    inner: { turnId: (await project.read(`${root}/turn`)).trim() },
    async finish() {
      await project.write(`${root}/go`, '')
      return project.api.turns.wait({ id: started.id })
    },
  }
}

test.for(['stop', 'discard', 'quit'] as const)(
  'a %s does not wait for the start command of a sub-agent',
  async (way, { project }) => {
    await project.repo()
    const { session, branch } = await project.locate()
    const { settings } = await project.api.projects.settings({ projectId: session.projectId })
    await project.api.projects.saveSettings({
      projectId: session.projectId,
      settings: { ...settings, startCommand: `touch ${project.beside}/begun; sleep 600` },
    })
    const started = await project.api.turns.spawn({ branchId: branch.id, prompt: '!true', env: project.env })
    await expect.poll(() => project.exists(`${project.beside}/begun`)).toBe(true)
    const branchId = started.branch.id
    if (way === 'stop') await project.api.turns.stop({ branchId })
    if (way === 'discard') await project.api.branches.discard({ branchId })
    if (way === 'quit') await project.restart()
    expect(await project.api.commits.get({ id: started.id })).toMatchObject({ status: 'interrupted' })
  },
)

test('a turn that would wait for the turn that asks for it is refused', async ({ project }) => {
  const outer = await startWaiting(project, 'send')
  for (const fresh of [false, true]) {
    const { branch } = await project.locate({ fresh })
    await expect(
      project.api.turns.send({ branchId: branch.id, prompt: '!true', env: project.env, caller: outer.inner }),
    ).rejects.toMatchObject({ code: 'BusyError' })
  }
  expect(await outer.finish()).toMatchObject({ status: 'done' })
})

test('a sub-agent that a command spawns to merge arrives, with its parent, once that command ends', async ({
  project,
}) => {
  const outer = await startWaiting(project, 'spawn', { merge: true })
  await spawn(project, 'inner', 'echo i >inner.txt', {
    branchId: outer.branch.id,
    merge: true,
    env: project.env,
    caller: outer.inner,
  })
  expect(await outer.finish()).toMatchObject({ merge: { status: 'applied' } })
  expect(await project.read('inner.txt')).toBe('i\n')
})

test('two undos at once take back two operations, and two redos bring both back', async ({ project }) => {
  await project.exec('echo a >a.txt')
  await project.exec('echo b >b.txt')
  const present = () => Promise.all([project.exists('a.txt'), project.exists('b.txt')])
  await Promise.all([undo(project), undo(project)])
  expect(await present()).toEqual([false, false])
  await Promise.all([redo(project), redo(project)])
  expect(await present()).toEqual([true, true])
})

test('a sub-agent spawned during a merge has the files that it started with as its base', async ({ project }) => {
  const first = await spawn(project, 'first', 'for n in $(seq 500); do echo $n >$n.txt; done')
  await project.write('a.txt', 'by hand\n')
  const { branch } = await project.locate()
  const spawned = Promise.withResolvers<{ id: string }>()
  whenWriting(project, () =>
    spawned.resolve(project.api.turns.spawn({ branchId: branch.id, prompt: '!echo second >a.txt', env: project.env })),
  )
  await merge(project, [first.branch])
  const second = await project.api.turns.wait({ id: (await spawned.promise).id })
  expect(await merge(project, [second.branch])).toMatchObject({ status: 'applied', files: [{ path: 'a.txt' }] })
})

test('a removal that is refused leaves the agent running', async ({ project }) => {
  await project.repo()
  const agent = await startWaiting(project, 'spawn')
  const { workspaces } = await project.api.projects.list()
  const { directory } = workspaces.find(({ kind }) => kind === 'worktree')!
  await project.git('worktree', 'lock', directory)
  const { workspaceId: askedFrom } = await project.locate()
  await expect(project.api.worktrees.remove({ directory, askedFrom })).rejects.toThrow('locked')
  expect(await agent.finish()).toMatchObject({ status: 'done' })
})

test("a merge leaves a sub-agent's worktree to another session that is working in it", async ({ project }) => {
  const task = await spawn(project, 'task', 'echo t >t.txt')
  const { branch } = await project.locate({ directory: task.directory, fresh: true })
  const other = await startWaiting(project, 'send', { branchId: branch.id })
  await merge(project, [task.branch])
  expect(await other.finish()).toMatchObject({ status: 'done' })
})

test('a message sent while its worktree is being removed finds the hand edits made there', async ({ project }) => {
  const task = await spawn(project, 'task', 'echo t >t.txt')
  await project.write(`${task.directory}/hand.txt`, 'mine\n')
  const { workspaceId: askedFrom } = await project.locate()
  const { workspaceId } = (await branchesOf(project)).find(({ id }) => id === task.branchId)!
  const status = async () => (await project.api.projects.list()).workspaces.find(({ id }) => id === workspaceId)?.status
  const removing = project.api.worktrees.remove({ directory: task.directory, askedFrom })
  await expect.poll(status, { interval: 1 }).not.toBe('ready')
  expect(await project.exec('cat hand.txt', { branchId: task.branchId })).toMatchObject({ text: 'mine\n' })
  await removing
})
