import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { recordGroup } from '../../electron/db/process-groups.ts'
import { endProcessTree } from '../../electron/processes/groups.ts'
import { script } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { test, Transcript, type Agent } from './harness.ts'

async function pidIn(agent: Agent, file: string): Promise<number> {
  await expect.poll(() => agent.read(file)).toMatch(/^\d+\n/)
  return Number(await agent.read(file))
}

test("a command's output comes in order, between two snapshots, with no approval", async ({ agent }) => {
  const turn = await agent.command('echo one; echo two >/dev/stderr; echo three; exit 3')
  expect(turn.calls).toMatchObject([{ name: 'shell', status: 'failed', output: 'one\ntwo\nthree\n' }])
  expect(turn.end).toEqual({ type: 'failed', message: 'The command exited with status 3.' })
  expect([turn.streamed, turn.writes, turn.approvals]).toEqual(['one\ntwo\nthree\n', ['begin', 'end'], []])
})

test("a program's arguments are not interpreted, and a missing program is named", async ({ agent }) => {
  expect((await agent.command(['echo', '$HOME; *'])).calls[0]?.output).toBe('$HOME; *\n')
  expect((await agent.command(['no-such-program'])).end).toMatchObject({
    message: expect.stringContaining('no-such-program'),
  })
})

test("a command gets the caller's environment and nothing of the agent's", async ({ agent }) => {
  Object.assign(agent.env, { MINE: 'yes', GIT_DIR: join(agent.root, 'other'), ELECTRON_RUN_AS_NODE: '1' })
  const { output } = (await agent.command('env')).calls[0]!
  expect(output).toContain('MINE=yes')
  expect(output).not.toMatch(/^(GIT_DIR|ELECTRON_RUN_AS_NODE|NODE_CHANNEL_FD|VITEST)=/m)
})

test('turns in a row share one warm process, and turns at once do not', async ({ agent }) => {
  const parent = async (line = ''): Promise<string | undefined> =>
    (await agent.command(`echo $PPID; ${line}`)).calls[0]?.output
  expect(await parent()).toBe(await parent())
  const pair = await Promise.all([parent('until [ -e go ]; do sleep 0.05; done'), parent('touch go')])
  expect(pair[0]).not.toBe(pair[1])
  await expect.poll(() => pair.filter((pid) => isRunning(Number(pid))).length).toBe(1)
})

test('more turns than cores run at once, and one that is stopped before its process starts runs nothing', async ({
  agent,
}) => {
  const count = availableParallelism() + 2
  const turns = Array.from({ length: count }, () =>
    agent.command(`echo >> arrived; until [ $(wc -l < arrived) -ge ${count} ]; do sleep 0.05; done`),
  )
  const stop = new AbortController()
  const stopped = agent.command('touch ran', { signal: stop.signal })
  stop.abort()
  for (const turn of await Promise.all(turns)) expect(turn.end).toEqual({ type: 'done' })
  expect([(await stopped).end, await agent.exists('ran')]).toEqual([{ type: 'interrupted' }, false])
})

test('output that is followed by silence arrives while the command still runs', async ({ agent }) => {
  const transcript = new Transcript()
  const line = 'for n in 1 2 3 4 5; do echo $n; sleep 0.01; done; until [ -e go ]; do sleep 0.05; done'
  const turn = agent.command(line, { transcript })
  await expect.poll(() => transcript.streamed).toBe('1\n2\n3\n4\n5\n')
  await agent.write('go', '')
  await turn
})

test('a background child does not hold up the call, keeps writing, is listed and can be stopped', async ({
  agent,
  supervisor,
}) => {
  const call = await agent.call('shell', {
    command: '(until [ -e go ]; do sleep 0.05; done; echo later; sleep 60) & echo $! >pid',
  })
  const pid = await pidIn(agent, 'pid')
  await agent.write('go', '')
  await expect.poll(() => agent.read(/goes to (.*)\.$/.exec(call.output)![1]!)).toBe('later\n')
  const [listed] = supervisor.agents.processes.list()
  expect(listed).toMatchObject({ directory: agent.directory, command: expect.stringContaining('echo later') })
  await supervisor.agents.processes.stop(listed!.id)
  expect([isRunning(pid), supervisor.agents.processes.list()]).toEqual([false, []])
})

test('a stop ends the whole tree, even a child that ignores SIGTERM, and the call gets a result', async ({ agent }) => {
  const stop = new AbortController()
  const command = `sh -c 'trap "" TERM; echo $$ >pid; sleep 60' & wait`
  const calls = [
    ['shell', { command }],
    ['write', { path: 'never', content: '' }],
  ] as const
  const running = agent.prompt(script(calls), { signal: stop.signal })
  const pid = await pidIn(agent, 'pid')
  stop.abort()
  const turn = await running
  expect(turn.end).toEqual({ type: 'interrupted' })
  expect(turn.calls.map(({ status }) => status)).toEqual(['failed', 'failed'])
  expect([isRunning(pid), turn.writes, await agent.exists('never')]).toEqual([false, ['begin', 'end'], false])
})

test('a command is stopped at its time limit, and the model is told', async ({ agent }) => {
  const call = await agent.call('shell', { command: 'echo $$ >pid; exec sleep 60', timeout: 1 })
  expect(call).toMatchObject({ status: 'failed', output: expect.stringContaining('limit of 1 seconds') })
  expect(isRunning(await pidIn(agent, 'pid'))).toBe(false)
})

test('when an agent is killed, its turn fails, its command ends, and the next turn works', async ({ agent }) => {
  const transcript = new Transcript()
  const running = agent.command('echo $PPID >agent; echo $$ >pid; echo up; sleep 60', { transcript })
  await expect.poll(() => transcript.streamed).toBe('up\n')
  process.kill(await pidIn(agent, 'agent'), 'SIGKILL')
  const turn = await running
  expect(turn.end).toMatchObject({ type: 'failed', message: expect.stringContaining('SIGKILL') })
  expect([turn.calls[0]?.status, turn.writes]).toEqual(['failed', ['begin', 'end']])
  expect(isRunning(await pidIn(agent, 'pid'))).toBe(false)
  expect((await agent.command('true')).end).toEqual({ type: 'done' })
})

test('when the host is killed, its agents end themselves and all that they started', async ({ agent }) => {
  const line = 'sleep 60 & echo $! >left; echo $PPID >agent'
  const host = spawn(process.execPath, [join(import.meta.dirname, 'bare-host.ts'), line, 'echo $$ >busy; sleep 60'], {
    cwd: agent.directory,
    env: agent.env,
    stdio: 'inherit',
  })
  onTestFinished(() => void host.kill('SIGKILL'))
  const pids = [await pidIn(agent, 'left'), await pidIn(agent, 'agent'), await pidIn(agent, 'busy')]
  expect(pids.map(isRunning)).toEqual([true, true, true])
  host.kill('SIGKILL')
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

test('start-up ends a recorded group, but not a stranger with a recorded id', async ({ supervisor }) => {
  const { db } = supervisor.context
  const [ours, stranger] = [1, 2].map(() => spawn('sleep', ['60'], { detached: true, stdio: 'ignore' }))
  onTestFinished(() => endProcessTree(stranger!.pid!))
  recordGroup(db, ours!.pid!)
  recordGroup(db, stranger!.pid!)
  db.run(
    'UPDATE process_groups SET started_at = started_at - 60000, seen_at = seen_at - 60000 WHERE pid = ?',
    stranger!.pid,
  )
  await Promise.all([once(ours!, 'exit'), supervisor.agents.endOrphans()])
  expect(isRunning(stranger!.pid!)).toBe(true)
})

test('long output keeps its start and end, and the model can read the rest', async ({ agent }) => {
  const { output } = await agent.call('shell', { command: 'seq 50000' })
  expect(output).toMatch(/^1\n2\n[^]*characters are cut[^]*\n50000\n$/)
  expect(output.length).toBeLessThan(31_000)
  const path = /is in (.*); use read/.exec(output)?.[1]
  expect((await agent.call('read', { path, offset: 25_000, limit: 1 })).output).toMatch(/^25000\t25000\n/)
})

test('output too long to pass on says so, and where all of it is', async ({ agent }) => {
  const turn = await agent.command('seq 200000')
  const note = /^Only the first 1000000 of the output's 1288895 characters .* All of it is in (.*)\.$/
  expect([turn.streamed.length, turn.parts[1]]).toEqual([
    1_000_000,
    { type: 'notice', step: 0, text: expect.stringMatching(note) },
  ])
  const saved = await agent.read(note.exec((turn.parts[1] as { text: string }).text)![1]!)
  expect([saved.length, saved.startsWith(turn.streamed)]).toEqual([1_288_895, true])
})

test('a key is masked in output, even split across chunks, and a write cannot replace it with its mask', async ({
  agent,
  model,
}) => {
  const key = 'made-up-key-0123456789'
  agent.env.OPENAI_API_KEY = key
  await agent.write('.env', `KEY=${key}\n`)
  const turn = await agent.steps(
    ['shell', { command: 'head -c 12 .env; sleep 0.2; tail -c +13 .env' }],
    ['read', { path: '.env' }],
    ['write', { path: '.env', content: 'KEY=[key hidden by Pleach]\nMORE=1\n' }],
  )
  expect(turn.calls[0]?.output).toBe('KEY=[key hidden by Pleach]\n')
  expect(JSON.stringify([turn.parts, turn.streamed, model.requests])).not.toContain(key)
  expect(await agent.read('.env')).toBe(`KEY=${key}\n`)
})

test("a stored key reaches the provider, but not a tool's environment", async ({ agent, supervisor }) => {
  await supervisor.agents.keys.set('compatible', 'made-up-stored-key')
  onTestFinished(() => supervisor.agents.keys.set('compatible', null))
  expect((await supervisor.agents.model(null, agent.env)).apiKey).toBe('made-up-stored-key')
  await agent.call('shell', { command: 'env >env.txt' })
  expect(await agent.read('env.txt')).not.toContain('made-up-stored-key')
})

test('a check reports whether it passed, with its output', async ({ agent, supervisor }) => {
  const check = (command: string) => supervisor.agents.runCheck({ command, cwd: agent.directory, env: agent.env })
  expect(await check('echo fine')).toEqual({ passed: true, output: 'fine\n' })
  expect(await check('echo broken; false')).toMatchObject({ passed: false, output: expect.stringContaining('broken') })
})
