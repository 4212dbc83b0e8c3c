import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'
import { agent, ask, heard, install, lastPrompt, prompt, say } from './scripted.ts'

const onLinux = test.runIf(process.platform === 'linux')

/** The agent's process in each turn so far. */
const pidsOf = async (project: TestProject): Promise<number[]> =>
  (await heard(project, 'prompted')).map(({ pid }) => pid as number)
const running = async (project: TestProject): Promise<string[]> =>
  (await project.api.processes.list()).map(({ command }) => command)

test('one agent takes all turns of a branch: it outlasts Stop, hears of a revert and forgets a rewind', async ({
  project,
}) => {
  await install(project, '--resume')
  const first = await ask(project, [say('Apples')])
  const second = await ask(project, [{ write: 'a.txt', text: 'a' }, say('Pears')], { env: { SHLVL: '7' } })
  expect(second.files).toEqual([{ path: 'a.txt', change: 'added' }])

  const stopped = ask(project, [{ hang: 'until cancelled' }])
  await expect.poll(() => heard(project, 'hanging')).toHaveLength(1)
  await project.api.turns.stop({ branchId: (await project.locate()).branch.id })
  expect((await stopped).status).toBe('interrupted')
  expect(((await heard(project, 'hanging'))[0]!.pids as number[]).map(isRunning)).toEqual([true, false])

  // A slash command goes alone, and the news waits for the next prompt.
  await project.api.operations.revert({ id: second.id })
  await project.run('/review all', { agent })
  expect(JSON.parse(await lastPrompt(project))).toEqual([{ type: 'text', text: '/review all' }])
  await ask(project, [])
  expect(await lastPrompt(project)).toMatch(/revert.*a\.txt/i)
  await ask(project, [])
  expect(await lastPrompt(project)).not.toMatch(/revert/i)
  expect(await heard(project, 'session/new')).toHaveLength(1)

  await project.api.operations.rewind({ id: first.id })
  await ask(project, [])
  expect(await heard(project, 'session/new')).toHaveLength(2)
  expect(await lastPrompt(project)).toContain('Apples')
  expect(await lastPrompt(project)).not.toContain('Pears')
  const [pid, ...others] = new Set(await pidsOf(project))
  expect(others).toEqual([])

  // It reads its variables only when it starts.
  await ask(project, [], { env: { ITS_KEY: 'new' } })
  expect([isRunning(pid!), await heard(project, 'session/resume')]).toEqual([false, [expect.anything()]])
  const last = (await pidsOf(project)).at(-1)!
  await project.restart()
  expect(isRunning(last)).toBe(false)
})

onLinux(
  'what an agent leaves running is listed, its late writes are its turn’s, and a revert ends it',
  async ({ project }) => {
    await install(project)
    await project.repo()
    const go = join(project.root, 'go')
    const late = `(until [ -e ${go} ]; do sleep 0.1; done; echo late >late.txt; exec sleep 601) &`
    const first = await ask(project, [{ leave: 'exec sleep 600' }])
    const turn = await ask(project, [{ write: 'own.txt', text: 'own' }, { leave: late }])
    expect(await running(project)).toHaveLength(2)

    await project.write('mine.txt', 'by hand')
    await writeFile(go, '')
    const filesOf = async (id: string): Promise<string[]> =>
      (await project.api.commits.get({ id })).files.map(({ path }) => path)
    await expect.poll(() => filesOf(turn.id)).toEqual(['own.txt', 'late.txt'])

    // Its git is still traced in a later turn.
    const identity = '-c user.name=T -c user.email=t@example.invalid'
    const commit = await ask(project, [{ run: `git ${identity} commit -q --allow-empty -m Made` }])
    await project.api.operations.revert({ id: commit.id })
    expect(await project.git('log', '--format=%s')).not.toContain('Made')

    await project.api.operations.revert({ id: turn.id })
    expect(await Promise.all(['late.txt', 'own.txt', 'mine.txt'].map((path) => project.exists(path)))).toEqual([
      false,
      false,
      true,
    ])
    expect([await running(project), await filesOf(first.id)]).toEqual([['sleep 600'], []])
    await project.api.processes.stop({ id: (await project.api.processes.list())[0]!.id })
    expect([await running(project), isRunning((await pidsOf(project))[0]!)]).toEqual([[], true])
  },
)

onLinux(
  'idle agents are few and end in time, unless something of theirs runs, and a removal ends both',
  async ({ project }) => {
    await install(project)
    await project.repo()
    const { branch } = await project.locate()
    const start = async (task: string): Promise<{ branchId: string; pid: number }> => {
      const started = await project.api.turns.spawn({
        branchId: branch.id,
        agent,
        prompt: task,
        merge: false,
        env: project.env,
      })
      await project.api.turns.wait({ id: started.id })
      return { branchId: started.branch.id, pid: (await pidsOf(project)).at(-1)! }
    }
    const serving = await start(prompt({ leave: 'exec sleep 600' }))
    const idle: number[] = []
    while (idle.length < 5) idle.push((await start(prompt())).pid)
    await expect.poll(() => idle.map(isRunning)).toEqual([false, true, true, true, true])

    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: Date.now() + 16 * 60_000 })
    onTestFinished(() => void vi.useRealTimers())
    await ask(project, [])
    await expect.poll(() => idle.filter(isRunning)).toEqual([])
    expect([isRunning(serving.pid), await running(project)]).toEqual([true, ['sleep 600']])

    await project.api.branches.discard({ branchId: serving.branchId })
    await expect.poll(async () => [isRunning(serving.pid), await running(project)]).toEqual([false, []])
    const main = (await pidsOf(project)).at(-1)!
    await project.api.sessions.delete({ sessionId: branch.sessionId })
    await expect.poll(() => isRunning(main)).toBe(false)
  },
)

onLinux('in its plan mode, the shell that an agent is lent only reads', async ({ project }) => {
  await install(project)
  await project.api.branches.configure({ branchId: (await project.locate()).branch.id, mode: 'plan' })
  const leaves = { update: { sessionUpdate: 'current_mode_update', currentModeId: 'build' } } as const
  const steps = [{ shell: 'ls' }, { shell: 'touch early.txt' }, leaves, { shell: 'touch late.txt' }]
  const turn = await ask(project, steps, { approve: 'auto' })
  expect((await heard(project, 'result')).map(({ isError }) => isError)).toEqual([false, true, false])
  expect([turn.files, (await project.locate()).branch.mode]).toEqual([[{ path: 'late.txt', change: 'added' }], 'build'])
})
