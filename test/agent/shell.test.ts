import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { endProcessTree } from '../../electron/processes/groups.ts'
import { script } from '../support/model.ts'
import { agentProcesses, isRunning } from '../support/processes.ts'
import type { TestProject } from '../support/project.ts'
import { test } from './harness.ts'

async function pidIn(project: TestProject, file: string): Promise<number> {
  await expect.poll(() => project.read(file)).toMatch(/^\d+\n/)
  return Number(await project.read(file))
}

/** Unlike a turn's commands, checks do not wait for one another. */
async function check(
  project: TestProject,
  command: string,
  signal?: AbortSignal,
): Promise<{ passed: boolean; output: string }> {
  const { workspace } = await project.api.projects.open({ directory: project.directory })
  return project.context.agents.runCheck({
    command,
    workspace,
    confined: false,
    cwd: project.directory,
    env: project.env,
    signal,
  })
}

test("a command's output comes in order, between two snapshots, with no approval", async ({ agent }) => {
  const turn = await agent.prompt('!echo one; echo two >/dev/stderr; echo three | tee a; exit 3')
  expect(turn.calls).toMatchObject([{ name: 'shell', status: 'failed', output: 'one\ntwo\nthree\n' }])
  expect(turn).toMatchObject({ status: 'failed', error: 'The command exited with status 3.', files: [{ path: 'a' }] })
  expect([turn.streamed, turn.approvals]).toEqual(['one\ntwo\nthree\n', []])
})

test("a program's arguments are not interpreted, and a missing program is named", async ({ agent }) => {
  expect((await agent.prompt('', { command: ['echo', '$HOME; *'] })).calls[0]?.output).toBe('$HOME; *\n')
  expect((await agent.prompt('', { command: ['no-such-program'] })).error).toMatch(/no-such-program.*installed/)
})

test("a command gets the caller's environment and nothing of the agent's", async ({ project, agent }) => {
  Object.assign(project.env, { MINE: 'yes', GIT_DIR: join(project.beside, 'other'), ELECTRON_RUN_AS_NODE: '1' })
  const { output } = (await agent.prompt('!env')).calls[0]!
  expect(output).toContain('MINE=yes')
  expect(output).not.toMatch(/^(GIT_DIR|ELECTRON_RUN_AS_NODE|NODE_CHANNEL_FD|VITEST)=/m)
})

test('jobs in a row share one warm process, and jobs at once do not', async ({ project }) => {
  const parent = async (line = ''): Promise<string> => (await check(project, `echo $PPID; ${line}`)).output
  expect(await parent()).toBe(await parent())
  const pair = await Promise.all([parent('until [ -e go ]; do sleep 0.05; done'), parent('touch go')])
  expect(pair[0]).not.toBe(pair[1])
  await expect.poll(() => pair.filter((pid) => isRunning(Number(pid))).length).toBe(1)
})

test('more jobs than cores run at once, and one that is stopped before its process starts runs nothing', async ({
  project,
}) => {
  const count = availableParallelism() + 2
  const jobs = Array.from({ length: count }, () =>
    check(project, `echo >> arrived; until [ $(wc -l < arrived) -ge ${count} ]; do sleep 0.05; done`),
  )
  const stop = new AbortController()
  const stopped = check(project, 'touch ran', stop.signal)
  stop.abort()
  for (const { passed } of await Promise.all(jobs)) expect(passed).toBe(true)
  expect([(await stopped).output, await project.exists('ran')]).toEqual([expect.stringContaining('stopped'), false])
})

test('output that is followed by silence arrives while the command still runs', async ({ project, agent }) => {
  const line = 'for n in 1 2 3 4 5; do echo $n; sleep 0.01; done; until [ -e go ]; do sleep 0.05; done'
  const turn = await agent.start(`!${line}`)
  await expect.poll(() => turn.streamed).toBe('1\n2\n3\n4\n5\n')
  await project.write('go', '')
  await turn.ended
})

test('a background child does not hold up the call, keeps writing, is listed and can be stopped', async ({
  project,
  agent,
}) => {
  const call = await agent.call('shell', {
    command: '(until [ -e go ]; do sleep 0.05; done; echo later; sleep 60) & echo $! >pid',
  })
  const pid = await pidIn(project, 'pid')
  await project.write('go', '')
  await expect.poll(() => project.read(/goes to (.*); use read/.exec(call.output)![1]!)).toBe('later\n')
  const [listed] = await project.api.processes.list()
  expect(listed).toMatchObject({ directory: project.directory, command: expect.stringContaining('echo later') })
  await project.api.processes.stop({ id: listed!.id })
  expect([isRunning(pid), await project.api.processes.list()]).toEqual([false, []])
})

test('a stop ends the whole tree, even a child that ignores SIGTERM, and the call gets a result', async ({
  project,
  agent,
}) => {
  const command = `sh -c 'trap "" TERM; echo $$ >pid; sleep 60' & wait`
  const calls = [
    ['shell', { command }],
    ['write', { path: 'never', content: '' }],
  ] as const
  const running = await agent.start(script(calls))
  const pid = await pidIn(project, 'pid')
  const turn = await running.stop()
  expect(turn).toMatchObject({ status: 'interrupted', files: [{ path: 'pid' }] })
  expect(turn.calls.map(({ status }) => status)).toEqual(['failed', 'failed'])
  expect([isRunning(pid), await project.exists('never')]).toEqual([false, false])
})

test('a command is stopped at its time limit, and the model is told', async ({ project, agent }) => {
  const call = await agent.call('shell', { command: 'echo $$ >pid; exec sleep 60', timeout: 4 })
  expect(call).toMatchObject({ status: 'failed', output: expect.stringContaining('limit of 4 seconds') })
  expect(isRunning(await pidIn(project, 'pid'))).toBe(false)
})

test('when an agent is killed, its turn fails, its command ends, and the next turn works', async ({
  project,
  agent,
}) => {
  const command = 'echo $$ >pid; seq 50000; echo up; sleep 60'
  const running = await agent.start(script(['shell', { command }]))
  await expect.poll(() => running.streamed.slice(-3)).toBe('up\n')
  for (const pid of agentProcesses()) process.kill(pid, 'SIGKILL')
  const turn = await running.ended
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('SIGKILL') })
  expect(turn.files.map(({ path }) => path)).toEqual(['pid'])
  expect(turn.calls).toMatchObject([{ status: 'failed', output: expect.stringContaining('50000\nup\n') }])
  expect(turn.calls[0]?.output.length).toBeLessThan(30_000)
  expect(isRunning(await pidIn(project, 'pid'))).toBe(false)
  expect((await agent.prompt('Go on')).status).toBe('done')
})

test('start-up ends a recorded group, but not a stranger with a recorded id', async ({ project }) => {
  const { db } = project.context
  const [ours, stranger] = [1, 2].map(() => spawn('sleep', ['60'], { detached: true, stdio: 'ignore' }))
  onTestFinished(() => endProcessTree(stranger!.pid!))
  db.groups.record(ours!.pid!)
  db.groups.record(stranger!.pid!)
  db.run(
    'UPDATE process_groups SET started_at = started_at - 60000, seen_at = seen_at - 60000 WHERE pid = ?',
    stranger!.pid,
  )
  await Promise.all([once(ours!, 'exit'), project.context.agents.endOrphans()])
  expect(isRunning(stranger!.pid!)).toBe(true)
})

test('long output keeps its start and end, and the model can read the rest', async ({ agent }) => {
  const { output } = await agent.call('shell', { command: 'seq 50000' })
  expect(output).toMatch(/^1\n2\n[^]*characters are cut[^]*\n50000\n$/)
  expect(output.length).toBeLessThan(31_000)
  const path = /is in (.*); use read/.exec(output)?.[1]
  expect((await agent.call('read', { path, offset: 25_000, limit: 1 })).output).toMatch(/^25000\t25000\n/)
})

test('output too long to pass on keeps its end, and says where all of it is', async ({ project, agent }) => {
  const { streamed, parts } = await agent.prompt('!seq 200000')
  const note =
    /^Only the first 1000000 and the last 30000 of the output's 1288895 characters .* All of it is in (.*)\.$/
  expect(parts[1]).toEqual({ type: 'notice', step: 0, text: expect.stringMatching(note) })
  const saved = await project.read(note.exec((parts[1] as { text: string }).text)![1]!)
  expect(saved.length).toBe(1_288_895)
  expect(streamed === `${saved.slice(0, 1_000_000)}\n[…]\n${saved.slice(-30_000)}`).toBe(true)

  const nearly = await agent.prompt('!yes | head -c 1000010')
  expect([nearly.streamed.length, nearly.parts.length]).toEqual([1_000_010, 1])
})

test('a key is masked in output, even split across chunks, and a write cannot replace it with its mask', async ({
  project,
  agent,
  model,
}) => {
  const key = 'made-up-key-0123456789'
  project.env.OPENAI_API_KEY = key
  await project.write('.env', `KEY=${key}\n`)
  const running = await agent.start(
    script(
      ['shell', { command: 'head -c 12 .env; until [ -e go ]; do sleep 0.05; done; tail -c +13 .env' }],
      ['read', { path: '.env' }],
      ['write', { path: '.env', content: 'KEY=[key hidden by Pleach]\nMORE=1\n' }],
    ),
  )
  await expect.poll(() => running.streamed).toBe('KEY=')
  await project.write('go', '')
  const turn = await running.ended
  expect(turn.calls[0]?.output).toBe('KEY=[key hidden by Pleach]\n')
  expect(JSON.stringify([turn.parts, turn.streamed, model.requests])).not.toContain(key)
  expect(await project.read('.env')).toBe(`KEY=${key}\n`)
})

test("a stored key reaches the provider, but not a tool's environment", async ({ project, agent, model }) => {
  await project.context.agents.keys.set('compatible', 'made-up-stored-key')
  onTestFinished(() => project.context.agents.keys.set('compatible', null))
  await agent.call('shell', { command: 'env >env.txt' })
  expect(model.authorizations[0]).toBe('Bearer made-up-stored-key')
  expect(await project.read('env.txt')).not.toContain('made-up-stored-key')
})

test('a check reports whether it passed, with its output', async ({ project }) => {
  expect(await check(project, 'echo fine')).toEqual({ passed: true, exited: true, output: 'fine\n' })
  expect(await check(project, 'echo broken; false')).toMatchObject({
    passed: false,
    output: expect.stringContaining('broken'),
  })
})
