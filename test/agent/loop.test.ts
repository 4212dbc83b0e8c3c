import { join } from 'node:path'
import { expect } from 'vitest'
import type { ContextMessage, ToolPart } from '../../shared/messages.ts'
import { Settings } from '../../shared/settings.ts'
import { script, textOf } from '../support/model.ts'
import { test, Transcript } from './harness.ts'

const user = (text: string): ContextMessage => ({ role: 'user', text, images: [] })
const touch = ['shell', { command: 'touch ran' }] as const

test('a denied call does not run, and the model hears why', async ({ agent, model }) => {
  const turn = await agent.prompt(script(touch), { host: { approve: async () => 'Not today.' } })
  expect([turn.calls[0]?.status, turn.writes, await agent.exists('ran')]).toEqual(['denied', [], false])
  expect(textOf(model.requests[1]?.messages.at(-1))).toBe('Not today.')
})

test('no snapshot, no tool call, and the turn fails', async ({ agent }) => {
  const turn = await agent.prompt(script(touch), {
    host: { beginWrite: () => Promise.reject(new Error('Disk full.')) },
  })
  expect([turn.end, await agent.exists('ran')]).toEqual([{ type: 'failed', message: 'Disk full.' }, false])
})

test('a call that the host does not offer is an error, so no question or report counts as answered', async ({
  agent,
}) => {
  const unasked = await agent.prompt(script(touch), { host: { approve: undefined } })
  expect(unasked.calls[0]).toMatchObject({ status: 'failed', output: expect.stringContaining('called approve') })
  const unheard = await agent.prompt(script(touch), { host: { instructions: undefined } })
  expect(unheard.end).toEqual({ type: 'failed', message: expect.stringContaining('called instructions') })
  const unsaved = await agent.prompt(script(touch), { host: { beginWrite: undefined } })
  expect(unsaved.end).toEqual({ type: 'failed', message: expect.stringContaining('beginWrite') })
  expect(await agent.exists('ran')).toBe(false)
})

test('a report that the host cannot record fails the turn, and the next turn works', async ({ agent }) => {
  const usage = (): never => {
    throw new Error('Disk full.')
  }
  expect((await agent.prompt('Hello', { host: { usage } })).end).toEqual({ type: 'failed', message: 'Disk full.' })
  expect((await agent.prompt('Hello')).end).toEqual({ type: 'done' })
})

test('a stop ends a wait for approval', async ({ agent }) => {
  const stop = new AbortController()
  const approve = (): Promise<null> => new Promise(() => stop.abort())
  const turn = await agent.prompt(script(touch), { host: { approve }, signal: stop.signal })
  expect([turn.end, turn.calls[0]?.status]).toEqual([{ type: 'interrupted' }, 'failed'])
})

test('malformed and unknown calls get results that say how to retry', async ({ agent, model }) => {
  const turn = await agent.steps(['read', '{"path": "a'], ['read', '[1]'], ['no such tool', {}], 'Recovered.')
  expect(turn.calls.map(({ output }) => output)).toEqual([
    expect.stringContaining('not a complete JSON object'),
    expect.stringContaining('not a complete JSON object'),
    expect.stringContaining('Use read, write'),
  ])
  expect([turn.end, turn.text, model.rejected]).toEqual([{ type: 'done' }, 'Recovered.', []])
})

test('a stored call without a result gets one on the way to the model', async ({ agent, model }) => {
  const open: ToolPart = {
    type: 'tool',
    step: 0,
    callId: 'a b',
    name: 'shell',
    title: '',
    input: 1,
    status: 'running',
    output: '',
  }
  const turn = await agent.prompt('', { messages: [user('First'), { role: 'assistant', parts: [open] }, user('Next')] })
  expect(turn.end).toEqual({ type: 'done' })
  expect(model.requests[0]?.messages[3]).toEqual({
    role: 'tool',
    tool_call_id: 'a_b',
    content: 'This call was interrupted.',
  })
})

test('sub-agents spawned in one step run at once', async ({ agent }) => {
  const together = Promise.withResolvers<void>()
  let started = 0
  const spawnAgent = async ({ label }: { label: string }): Promise<string> => {
    if (++started === 3) together.resolve()
    await together.promise
    return `${label} is done`
  }
  const calls = ['red', 'green', 'blue'].map((label) => ['spawn_agent', { prompt: 'Go', label }] as const)
  const turn = await agent.prompt(script(calls), { host: { spawnAgent } })
  expect(turn.calls.map(({ output }) => output)).toEqual(['red is done', 'green is done', 'blue is done'])
})

test('a sub-agent is no way to run a command unapproved', async ({ agent }) => {
  expect((await agent.call('spawn_agent', { prompt: '!touch ran', label: 'x' })).status).toBe('failed')
})

test('an approved merge ends the turn, and a denied one does not', async ({ agent }) => {
  const prompt = script(['merge_branches', { branches: ['red', 'blue'] }])
  expect((await agent.prompt(prompt)).end).toEqual({ type: 'merge', branches: ['red', 'blue'] })
  expect((await agent.prompt(prompt, { host: { approve: async () => 'No.' } })).end).toEqual({ type: 'done' })
})

test('at the deepest level the sub-agent tools are not offered', async ({ agent, model }) => {
  await agent.prompt('Hello', { canSpawn: false })
  const names = model.requests[0]?.tools?.map((tool) => tool.function.name)
  expect(names).toEqual(['read', 'write', 'edit', 'apply_patch', 'glob', 'grep', 'shell'])
})

test('AGENTS.md, or else CLAUDE.md, is read from each folder down to the working one', async ({ agent, model }) => {
  await agent.write('AGENTS.md', 'Use tabs.')
  await agent.write('CLAUDE.md', 'Shadowed.')
  await agent.write('app/CLAUDE.md', Buffer.from('\ufeffBe brief.', 'utf16le'))
  await agent.prompt('Hello', { cwd: join(agent.directory, 'app') })
  const system = textOf(model.requests[0]?.messages[0])
  expect(system).toMatch(/Use tabs\.[^]*Be brief\./)
  expect(system).not.toContain('Shadowed')
})

test('mentioned files are read before the first model call', async ({ agent, model }) => {
  await agent.write('a.txt', 'alpha')
  await agent.write('b c.txt', 'beta')
  await agent.write('../outside.txt', 'theirs')
  await agent.prompt('Compare @a.txt, @"b c.txt" and @../outside.txt for me@a.txt and @nobody.')
  const results = model.requests[0]?.messages.filter(({ role }) => role === 'tool')
  expect(results?.map(textOf)).toEqual(['1\talpha\n', '1\tbeta\n'])
})

test('the step cap stops a run after its last results', async ({ agent, model }) => {
  const turn = await agent.prompt(script(touch, touch, touch), { maxSteps: 2 })
  expect(turn.end).toMatchObject({ type: 'failed', message: expect.stringContaining('limit of 2 steps') })
  expect([model.requests.length, turn.calls.map(({ status }) => status)]).toEqual([2, ['done', 'done']])
})

test('money follows the prices in the settings, and the spending cap stops a run', async ({ agent, supervisor }) => {
  expect((await agent.steps('Free.')).usage.dollars).toBeNull()
  supervisor.settings = Settings.parse({ models: { 'compatible/scripted': { inputPrice: 1000, outputPrice: 5000 } } })
  const transcript = new Transcript()
  const dollarsLeft = async (): Promise<number> => 0.01 - (transcript.usage.dollars ?? 0)
  const turn = await agent.prompt(script(touch, touch), { maxDollars: 0.01, transcript, host: { dollarsLeft } })
  expect(turn.usage.dollars).toBeCloseTo(turn.usage.inputTokens * 0.001 + turn.usage.outputTokens * 0.005)
  expect([turn.calls.length, turn.end]).toMatchObject([
    1,
    { type: 'failed', message: expect.stringContaining('spending') },
  ])
})

test('a turn asks for compaction before the window fills', async ({ agent, supervisor, model }) => {
  supervisor.settings = Settings.parse({ models: { 'compatible/scripted': { contextWindow: 4000 } } })
  const turn = await agent.steps(...Array.from({ length: 8 }, () => ['shell', { command: 'seq 5000' }] as const))
  expect(turn.end?.type).toBe('context-full')
  expect(turn.calls.length).toBeGreaterThan(1)
  expect(JSON.stringify(model.requests.at(-1)?.messages).length / 4).toBeLessThan(4000)
})

test('an overflow error asks for compaction and teaches the real window, unless there is nothing to compact', async ({
  agent,
  supervisor,
}) => {
  const overflow = { status: 400, message: "This model's maximum context length is 9000 tokens." }
  expect((await agent.steps(touch, overflow)).end?.type).toBe('context-full')
  expect((await supervisor.agents.model(null, agent.env)).contextWindow).toBe(9000)
  expect((await agent.steps(overflow)).end).toMatchObject({
    type: 'failed',
    message: expect.stringContaining('Shorten'),
  })
})
