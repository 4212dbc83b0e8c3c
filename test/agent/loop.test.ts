import { expect, onTestFinished } from 'vitest'
import type { TurnHost } from '../../electron/agents/turn.ts'
import { script, textOf } from '../support/model.ts'
import { test } from './harness.ts'

const touch = ['shell', { command: 'touch ran' }] as const
const facts = ['models', 'compatible/scripted']

test('a denied call does not run, and the model hears why', async ({ project, agent, model }) => {
  const turn = await agent.prompt(script(touch), { answer: async () => 'deny' })
  expect([turn.calls[0]?.status, await project.exists('ran')]).toEqual(['denied', false])
  expect(textOf(model.requests[1]?.messages.at(-1))).toContain('The user declined')
})

test('no snapshot, no tool call, and the turn fails', async ({ project, agent, model }) => {
  await project.api.settings.set({ path: ['limits', 'workspaceFiles'], value: 1 })
  const answer = async (): Promise<'allow'> => {
    for (const name of ['a', 'b']) await project.write(name, '')
    return 'allow'
  }
  const turn = await agent.prompt(script(touch), { answer })
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('more than 1 files') })
  expect([await project.exists('ran'), model.requests.length]).toEqual([false, 1])
})

test.for([
  ['question', { part: () => {} }, 'called beginWrite'],
  ['report', {}, 'called part'],
] as const)('a %s that the host has no handler for fails the work', async ([, host, cause], { project }) => {
  const { directory: root, env } = project
  const request = { job: { type: 'command', command: 'touch ran' }, conversationId: '', root, cwd: root, env } as const
  const end = await project.context.agents.runTurn(
    request,
    host as Partial<TurnHost> as TurnHost,
    new AbortController().signal,
  )
  expect([end, await project.exists('ran')]).toEqual([
    { type: 'failed', message: expect.stringContaining(cause) },
    false,
  ])
})

test('a report that the host cannot record fails the turn, and the next turn works', async ({ project, agent }) => {
  const { db } = project.context
  const mend = (): void => void db.run('DROP TRIGGER IF EXISTS full')
  onTestFinished(mend)
  db.run("CREATE TEMP TRIGGER full BEFORE INSERT ON instructions BEGIN SELECT RAISE(ABORT, 'Disk full.'); END")
  expect(await agent.prompt('Hello')).toMatchObject({ status: 'failed', error: 'Disk full.' })
  mend()
  expect((await agent.prompt('Hello')).status).toBe('done')
})

test('a stop ends a wait for approval', async ({ project, agent }) => {
  const running = await agent.start(script(touch), { answer: () => new Promise(() => {}) })
  await expect.poll(() => running.approvals).toHaveLength(1)
  const turn = await running.stop()
  expect([turn.status, await project.exists('ran')]).toEqual(['interrupted', false])
  expect(turn.calls[0]?.output).toContain('stopped')
})

test('malformed and unknown calls get results that say how to retry', async ({ agent, model }) => {
  const turn = await agent.steps(['read', '{"path": "a'], ['read', '[1]'], ['no such tool', {}], 'Recovered.')
  expect(turn.calls.map(({ output }) => output)).toEqual([
    expect.stringContaining('not a complete JSON object'),
    expect.stringContaining('not a complete JSON object'),
    expect.stringContaining('Use read, write'),
  ])
  expect([turn.status, turn.text, model.rejected]).toEqual(['done', 'Recovered.', []])
})

test('sub-agents spawned in one step run at once', async ({ project, agent }) => {
  await project.repo()
  const arrived = `${project.directory}/../arrived`
  const meet = [
    'shell',
    { command: `echo >>${arrived}; until [ $(wc -l <${arrived}) = 2 ]; do sleep 0.05; done` },
  ] as const
  const calls = ['red', 'blue'].map(
    (label) => ['spawn_agent', { prompt: script(meet, `${label} met`), label }] as const,
  )
  const turn = await agent.prompt(script(calls), { approve: 'all' })
  expect(turn.calls.map(({ output }) => /\w+ met/.exec(output)?.[0])).toEqual(['red met', 'blue met'])
})

test('a sub-agent is no way to run a command unapproved', async ({ agent }) => {
  const call = await agent.call('spawn_agent', { prompt: '!touch ran', label: 'x' })
  expect(call).toMatchObject({ status: 'failed', output: expect.stringContaining('cannot start with "!"') })
})

test('an approved merge ends the turn, and a denied one does not', async ({ project, agent, model }) => {
  await project.repo()
  const red = { prompt: script(['write', { path: 'red.txt', content: 'red' }]), label: 'red' }
  await agent.prompt(script(['spawn_agent', red]), { approve: 'all' })
  const merge = script(['merge_branches', { branches: ['red'] }])
  const denied = await agent.prompt(merge, { answer: async () => 'deny' })
  expect([denied.text, await project.exists('red.txt')]).toEqual(['Done.', false])
  await agent.prompt(merge)
  expect(await project.read('red.txt')).toBe('red')
  expect(model.requests.at(-1)?.messages.at(-1)?.role).toBe('user')
})

test('at the deepest level the sub-agent tools are not offered', async ({ project, agent, model }) => {
  await project.repo()
  await project.api.settings.set({ path: ['subAgents', 'depth'], value: 1 })
  await agent.call('spawn_agent', { prompt: 'Hello', label: 'x' })
  const names = model.requests[1]?.tools?.map((tool) => tool.function.name)
  expect(names).toEqual([
    'read',
    'write',
    'edit',
    'apply_patch',
    'glob',
    'grep',
    'lookup',
    'shell',
    'check',
    'bisect',
    'screenshot',
    'web_fetch',
  ])
})

test('AGENTS.md and CLAUDE.md are read from each folder down to the working one', async ({ project, agent, model }) => {
  await project.write('AGENTS.md', 'Use tabs.')
  await project.write('CLAUDE.md', 'Use pnpm.')
  await project.write('app/CLAUDE.md', Buffer.from('\ufeffBe brief.', 'utf16le'))
  await agent.prompt('Hello', { subfolder: 'app' })
  const system = textOf(model.requests[0]?.messages[0])
  expect(system).toMatch(/Use tabs\.[^]*Use pnpm\.[^]*Be brief\./)
})

test('mentioned files are read before the first model call', async ({ project, agent, model }) => {
  await project.write('a.txt', 'alpha')
  await project.write('b c.txt', 'beta')
  await project.write('../outside.txt', 'theirs')
  await agent.prompt('Compare @a.txt, @"b c.txt" and @../outside.txt for me@a.txt and @nobody.')
  const [, ...files] = textOf(model.requests[0]?.messages.at(-1)).split('\n\n[Pleach] Reading the mentioned ')
  expect(files).toEqual(['a.txt gave:\n1\talpha\n', 'b c.txt gave:\n1\tbeta\n'])
})

test('the step cap stops a run after its last results', async ({ project, agent, model }) => {
  await project.api.settings.set({ path: ['limits', 'stepsPerTurn'], value: 2 })
  const turn = await agent.steps(touch, touch, touch)
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('limit of 2 steps') })
  expect([model.requests.length, turn.calls.map(({ status }) => status)]).toEqual([2, ['done', 'done']])
})

test('money follows the prices in the settings, and the spending cap stops a run', async ({ project, agent }) => {
  expect((await agent.steps('Free.')).usage.dollars).toBeNull()
  await project.api.settings.set({ path: facts, value: { inputPrice: 1000, outputPrice: 5000 } })
  await project.api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 0.01 })
  const turn = await agent.steps(touch, touch)
  expect(turn.usage.dollars).toBeCloseTo(turn.usage.inputTokens * 0.001 + turn.usage.outputTokens * 0.005)
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('spending'), calls: { length: 1 } })
})

test("what other agents of the session spend counts against a running turn's cap", async ({
  project,
  agent,
  model,
}) => {
  await project.repo()
  await project.api.settings.set({ path: ['models', 'compatible/dear'], value: { inputPrice: 1e6, outputPrice: 1e6 } })
  await project.api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 1 })
  const turn = await agent.steps(['spawn_agent', { prompt: 'Hello', label: 'x', model: 'compatible/dear' }], touch)
  expect(turn.error).toContain('spending')
  expect(model.requests.map((request) => request.model)).toEqual(['scripted', 'dear'])
})

test('a turn is compacted before the window fills', async ({ project, agent, model }) => {
  await project.api.settings.set({ path: facts, value: { contextWindow: 4000 } })
  model.answer('Count', ...Array.from({ length: 8 }, () => ['shell', { command: 'seq 5000' }] as const))
  const running = await agent.start('Count')
  await expect.poll(() => model.requests.some(({ tools }) => !tools?.length)).toBe(true)
  await running.stop()
  expect(model.requests.findIndex(({ tools }) => !tools?.length)).toBeGreaterThan(1)
  for (const { messages } of model.requests) expect(JSON.stringify(messages).length / 4).toBeLessThan(4000)
})

test('an overflow error brings a compaction and teaches the real window, unless there is nothing to compact', async ({
  project,
  agent,
}) => {
  const overflow = { status: 400, message: "This model's maximum context length is 9000 tokens." }
  expect(await agent.steps(overflow)).toMatchObject({ status: 'failed', error: expect.stringContaining('Shorten') })
  expect((await project.context.agents.model(null, project.env)).contextWindow).toBe(9000)
  const { branchId } = await agent.steps(overflow)
  const { commits } = await project.api.branches.transcript({ branchId })
  expect(commits.map(({ kind }) => kind)).toContain('compaction')
})
