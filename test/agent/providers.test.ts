import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { LLMock, type Fixture } from '@copilotkit/aimock'
import { describe, expect, onTestFinished, test as testAlone } from 'vitest'
import { connectionTo } from '../../electron/agents/providers/access.ts'
import { baseUrlOf, parseModelId } from '../../electron/agents/providers/catalog.ts'
import { explain } from '../../electron/agents/providers/failures.ts'
import { listModels } from '../../electron/agents/providers/list-models.ts'
import { networkFor } from '../../electron/agents/providers/network.ts'
import { Settings } from '../../shared/settings.ts'
import type { TestProject } from '../support/project.ts'
import { test } from './harness.ts'
import { key, pointAt } from './strict-providers.ts'

const network = networkFor('http://localhost', {})
const hello = { response: { content: 'Hello there, how can I help?' } }

interface Seen {
  readonly headers: IncomingHttpHeaders
  readonly body: string
}

/** aimock, giving `answers` in order and then repeating the last, behind a relay that records the raw requests. */
async function serve(project: TestProject, id: string, ...answers: Omit<Fixture, 'match'>[]): Promise<Seen[]> {
  const seen: Seen[] = []
  const mock = new LLMock({ port: 0, host: '127.0.0.1' })
  for (const [index, answer] of answers.entries()) {
    mock.addFixture({ ...answer, match: { predicate: () => Math.min(seen.length, answers.length) === index + 1 } })
  }
  await mock.start()
  const relay = createServer(async (request, response) => {
    // Ollama's own API has a test of its own.
    if (request.url?.startsWith('/api/')) return void response.writeHead(404).end()
    const body = await text(request)
    seen.push({ headers: request.headers, body })
    try {
      const init = body ? { method: 'POST', body, headers: { 'content-type': 'application/json' } } : {}
      const answer = await fetch(mock.url + request.url, init)
      response.writeHead(answer.status, Object.fromEntries(answer.headers))
      for await (const chunk of answer.body!) response.write(chunk)
      response.end()
    } catch {
      // A cut stream reaches a client either as a reset or, through a proxy, as an early but tidy end.
      if (seen.length % 2 === 1) response.end()
      else response.destroy()
    }
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(async () => {
    relay.close().closeAllConnections()
    await mock.stop()
  })
  pointAt(project, id, (relay.address() as AddressInfo).port)
  return seen
}

describe.each([
  'anthropic/claude-sonnet-4-5',
  'openai/gpt-5',
  'google/gemini-2.5-pro',
  'ollama/qwen3',
  'compatible/a/b',
])('%s', (id) => {
  test('calls a tool, gets its result and streams a reply, with the key in a header', async ({ project, agent }) => {
    await project.write('a.txt', 'alpha')
    const call = {
      response: { toolCalls: [{ name: 'read', arguments: '{"path":"a.txt"}' }], finishReason: 'tool_calls' },
    }
    const seen = await serve(
      project,
      id,
      id.startsWith('google') ? { response: { ...call.response, finishReason: 'stop' } } : call,
      hello,
    )
    const images = [{ mediaType: 'image/png', base64: 'iVBORw0KGgo=' }]
    const turn = await agent.prompt('Read it', { images })
    expect([turn.status, turn.streamed]).toEqual(['done', hello.response.content])
    expect(seen[1]?.body).toContain('alpha')
    expect(seen[0]?.body).toContain(images[0]?.base64)
    expect(JSON.stringify(seen[0]?.headers)).toContain(key)
  })

  test('asks again after a cut stream, and neither keeps its text nor runs its call', async ({ project, agent }) => {
    const cut = { chunkSize: 4, latency: 10, truncateAfterChunks: 8 }
    const doomed = 'Doomed reply that goes on for a good while'
    // Google sends a call in one piece, so its stream can only break before the call.
    const write = { name: 'write', arguments: JSON.stringify({ path: 'never', content: doomed }) }
    const seen = await serve(
      project,
      id,
      { ...cut, response: { content: doomed } },
      { ...cut, response: id.startsWith('google') ? { content: doomed, toolCalls: [write] } : { toolCalls: [write] } },
      hello,
    )
    const turn = await agent.prompt('Hi')
    expect([turn.status, turn.text, turn.calls]).toEqual(['done', hello.response.content, []])
    expect(turn.streamed).toContain('Doom')
    expect([seen.length, seen[2]?.body.includes('Doom'), await project.exists('never')]).toEqual([3, false, false])
  })

  test('waits as long as a 429 asks, and shows it', async ({ project, agent }) => {
    const seen = await serve(project, id, { response: { status: 429, retryAfter: 8, error: { message: 'Slow down' } } })
    const turn = await agent.start('Hi')
    await expect.poll(() => turn.waits[0]).toMatch(/is limiting requests. Trying again in (8|9|10) s/)
    expect([(await turn.stop()).status, seen.length]).toEqual(['interrupted', 1])
  })

  test('words a wrong key and an unknown model differently, without a retry or the key', async ({ project, agent }) => {
    const refusals = [401, 404].map((status) => ({ response: { status, error: { message: `No: ${key}` } } }))
    const seen = await serve(project, id, ...refusals)
    const errors = [(await agent.prompt('Hi')).error, (await agent.prompt('Hi')).error]
    expect(errors).toEqual([
      expect.stringContaining('refused the key'),
      expect.stringContaining(`has no model "${parseModelId(id).name}"`),
    ])
    expect([seen.length, errors.join().includes(key)]).toEqual([2, false])
  })
})

test('Anthropic gets cache marks, and its signed reasoning back', async ({ project, agent }) => {
  const toolCalls = [{ name: 'glob', arguments: '{"pattern":"*"}' }]
  const thought = { response: { toolCalls, reasoning: 'Look first.', reasoningSignature: 'signed-123' } }
  const seen = await serve(project, 'anthropic/claude-sonnet-4-5', thought, hello)
  const turn = await agent.prompt('Hi')
  const { system, messages, thinking } = JSON.parse(seen[1]!.body)
  expect(turn.parts[0]).toMatchObject({ type: 'reasoning', text: 'Look first.' })
  expect(thinking.type).toBe('enabled')
  expect(messages[1].content[0]).toEqual({ type: 'thinking', thinking: 'Look first.', signature: 'signed-123' })
  expect([system[0], messages[2].content[0]]).toMatchObject(
    [1, 2].map(() => ({ cache_control: { type: 'ephemeral' } })),
  )
})

test.for([
  ['claude-opus-5-5', { prefix_mismatch_behavior: 'drop_block' }],
  ['claude-fable-5-1', { prefix_mismatch_behavior: 'drop_block' }],
  ['claude-opus-4-6', undefined],
] as const)(
  '%s is asked to drop stale reasoning only if it would refuse it',
  async ([name, binding], { project, agent }) => {
    const seen = await serve(project, `anthropic/${name}`, hello)
    await agent.prompt('Hi')
    expect(JSON.parse(seen[0]!.body).thinking.block_binding).toEqual(binding)
  },
)

test.for([
  ['openai/gpt-5', { openai: { itemId: 'rs_1', reasoningEncryptedContent: 'sealed' } }, '"encrypted_content":"sealed"'],
  ['google/gemini-2.5-pro', { google: { thoughtSignature: 'sealed' } }, '"thoughtSignature":"sealed"'],
] as const)("%s gets an earlier turn's sealed reasoning back", async ([id, providerData, sent], { project, agent }) => {
  const seen = await serve(project, id, hello)
  const first = await agent.prompt('Hi')
  // The mock cannot seal its reasoning, so the stored reply is given some.
  project.context.db.messages.savePart(first.id, 0, { type: 'reasoning', step: 0, text: 'Hm.', providerData })
  project.context.db.messages.savePart(first.id, 1, { type: 'text', step: 0, text: 'Yes.' })
  await agent.prompt('Hi')
  expect(seen[1]?.body).toContain(sent)
})

/** A turn whose reply was `count` screenshots, each with its number as its bytes. */
async function withScreenshots(project: TestProject, turn: Promise<{ id: string }>, count: number): Promise<void> {
  const { id } = await turn
  const call = { type: 'tool', name: 'screenshot', title: '/', input: {}, status: 'done', output: 'Seen.' } as const
  for (let step = 0; step < count; step++) {
    const image = { mediaType: 'image/jpeg', base64: btoa(`shot ${step}`) }
    project.context.db.messages.savePart(id, step, { ...call, step, callId: `call_${step}`, image })
  }
}

test.for([
  ['anthropic/claude-sonnet-4-5', /"tool_result".*"Seen."},{"type":"image","source":{[^}]*"data":"SHOT"/],
  ['openai/gpt-5', /"function_call_output".*"Seen."},{"type":"input_image","image_url":"data:image\/jpeg;base64,SHOT"/],
  ['google/gemini-2.5-pro', /"functionResponse".*"Seen."}}},{"inlineData":{"mimeType":"image\/jpeg","data":"SHOT"/],
  ['compatible/m', /"role":"tool"[^}]*"Seen."},{"role":"user".*"image_url":{"url":"data:image\/jpeg;base64,SHOT"/],
] as const)("%s gets a tool's image in its own form", async ([id, form], { project, agent }) => {
  const seen = await serve(project, id, hello)
  await withScreenshots(project, agent.prompt('Hi'), 1)
  await agent.prompt('Hi')
  expect(seen[1]?.body.replace(btoa('shot 0'), 'SHOT')).toMatch(form)
})

test('only recent screenshots are sent, and none to a model that refuses them', async ({ project, agent }) => {
  const refusal = { response: { status: 400, error: { message: 'This model does not support image input.' } } }
  const seen = await serve(project, 'compatible/m', hello, refusal, hello)
  await withScreenshots(project, agent.prompt('Hi'), 23)
  expect((await agent.prompt('Hi')).status).toBe('done')
  expect(seen.map(({ body }) => body.split('data:image').length - 1)).toEqual([0, 13, 0])
  expect(seen[2]?.body).toContain('the provider refused it')
})

test("one agent's rate limit holds back another, and a stop ends the wait", async ({ project, agent }) => {
  const seen = await serve(
    project,
    'compatible/m',
    { response: { status: 429, retryAfter: 200, error: { message: 'Slow down' } } },
    hello,
  )
  const first = await agent.start('Hi')
  await expect.poll(() => first.waits[0]).toContain('is limiting requests')
  const second = await agent.start('Hi', { branchId: (await project.locate({ fresh: true })).branch.id })
  await expect.poll(() => second.waits[0]).toContain('is limiting requests')
  for (const turn of [first, second]) expect((await turn.stop()).status).toBe('interrupted')
  expect(seen).toHaveLength(1)
})

test('after a rate limit the turn goes on, and no longer says that it waits', async ({ project, agent }) => {
  await serve(
    project,
    'compatible/m',
    { response: { status: 429, retryAfter: 1, error: { message: 'Slow down' } } },
    hello,
  )
  const turn = await agent.prompt('Hi')
  expect([turn.status, turn.waits]).toEqual(['done', [expect.stringContaining('is limiting requests'), null]])
})

/** A server whose replies the test writes piece by piece. Answers with them, in the order of their requests. */
async function serveByHand(
  project: TestProject,
  onRequest: (response: ServerResponse) => void,
): Promise<ServerResponse[]> {
  const responses: ServerResponse[] = []
  const server = createServer((_, response) => {
    responses.push(response.setHeader('content-type', 'text/event-stream'))
    onRequest(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  pointAt(project, 'compatible/m', (server.address() as AddressInfo).port)
  return responses
}

const piece = (delta: object, finish_reason?: string): string =>
  `data: ${JSON.stringify({ id: 'r', choices: [{ index: 0, delta, finish_reason }] })}\n\n`
const words = 'word '.repeat(2000)

test.for([
  ['text', { content: words }],
  ['reasoning', { reasoning_content: words }],
  ["call's arguments", { tool_calls: [{ index: 0, id: 'c', function: { name: 'write', arguments: words } }] }],
] as const)(
  'a reply with endless %s is stopped and hung up on, with no second try',
  async ([, delta], { project, agent }) => {
    const responses = await serveByHand(project, (response) => {
      const flood = (): boolean => response.write(piece(delta).repeat(10))
      response.on('drain', flood)
      flood()
    })
    const turn = await agent.prompt('Hi')
    expect(turn).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('stopped after 2,000,000 characters'),
    })
    expect(turn.streamed.length).toBeLessThanOrEqual(2_000_000)
    await expect.poll(() => responses.map(({ closed }) => closed)).toEqual([true])
  },
)

test.for(['', 'Half a'])(
  'a model that hangs after "%s" is reported, then given up',
  async (content, { project, agent }) => {
    const responses = await serveByHand(project, (response) => content && response.write(piece({ content })))
    agent.patience.silentSeconds = 0.5
    const turn = await agent.prompt('Hi')
    expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('sent nothing for 0.5 seconds') })
    expect([turn.text, ...turn.waits.slice(-2)]).toEqual([content, expect.stringContaining('has gone quiet'), null])
    await expect.poll(() => responses.map(({ closed }) => closed)).toEqual([true])
  },
)

test('the word that a model has gone quiet goes when it speaks again', async ({ project, agent }) => {
  const responses = await serveByHand(project, () => {})
  agent.patience.silentSeconds = 8
  const turn = await agent.start('Hi')
  await expect.poll(() => [responses.length, turn.waits.length]).toEqual([1, 1])
  responses[0]!.write(piece({ content: 'Back' }))
  await expect.poll(() => turn.waits.slice(0, 2)).toEqual([expect.stringContaining('has gone quiet'), null])
  responses[0]!.end(piece({}, 'stop'))
  expect(await turn.ended).toMatchObject({ status: 'done', text: 'Back' })
})

test('a stream that keeps breaking fails the turn', async ({ project, agent }) => {
  const seen = await serve(project, 'compatible/m', { ...hello, chunkSize: 2, latency: 5, truncateAfterChunks: 4 })
  expect(await agent.prompt('Hi')).toMatchObject({ status: 'failed', error: expect.stringContaining('broke off') })
  expect(seen).toHaveLength(4)
})

test('waits for a rate limit do not use up the retries for a server that fails', async ({ project, agent }) => {
  const busy = { response: { status: 429, retryAfter: 0, error: { message: 'Slow down' } } }
  await serve(
    project,
    'compatible/m',
    busy,
    busy,
    busy,
    { response: { status: 500, error: { message: 'Oops' } } },
    hello,
  )
  expect((await agent.prompt('Hi')).status).toBe('done')
})

test('a reply cut at the output limit is not a finished turn', async ({ project, agent }) => {
  await serve(project, 'compatible/m', { response: { content: 'And then', finishReason: 'length' } })
  expect(await agent.prompt('Hi')).toMatchObject({ status: 'failed', error: expect.stringContaining('cut off') })
})

test('a server that repeats call ids still gets a valid history', async ({ project, agent }) => {
  const call = { response: { toolCalls: [{ id: 'call_0', name: 'glob', arguments: '{"pattern":"*"}' }] } }
  await serve(project, 'compatible/m', call, call, hello)
  expect(new Set((await agent.prompt('Hi')).calls.map(({ callId }) => callId)).size).toBe(2)
})

test('a completion that overflows is asked again with its middle left out', async ({ project }) => {
  const { agents } = project.context
  const overflow = { response: { status: 400, error: { message: 'prompt is too long: 9 tokens > 5 maximum' } } }
  const seen = await serve(project, 'anthropic/claude-haiku-4-5', overflow, hello)
  const request = {
    model: await agents.model(null, project.env),
    system: 'Sum up',
    prompt: `first${'x'.repeat(9000)}last`,
  }
  expect((await agents.complete(request, new AbortController().signal)).text).toBe(hello.response.content)
  expect(seen[1]?.body).toMatch(/firstx+\\n\[The middle is left out for length.\]\\nx+last/)
})

test('a model that says nothing is reminded once in a completion, and noted in a turn', async ({ project, agent }) => {
  const { agents } = project.context
  const silence = { response: { content: ' ' } }
  const seen = await serve(project, 'compatible/m', silence, hello, silence)
  const request = { model: await agents.model(null, project.env), system: 'Sum up', prompt: 'Long' }
  const { signal } = new AbortController()
  expect((await agents.complete(request, signal)).text).toBe(hello.response.content)
  expect(JSON.parse(seen[1]!.body).messages[1].content).toBe('Long\n\nSum up')
  await expect(agents.complete(request, signal)).rejects.toThrow('answered with no text')
  expect((await agent.prompt('Hi')).parts.at(-1)).toMatchObject({ type: 'notice' })
})

test('a server that is down is named by turns and by the connection test', async ({ project, agent, model }) => {
  const list = async () =>
    listModels(
      'compatible',
      await connectionTo('compatible', project.context.settings(), project.context.agents.keys, project.env),
    )
  expect(await list()).toEqual(['compatible/scripted'])
  await model.close()
  expect((await agent.prompt('Hi')).error).toContain(`cannot be reached at ${model.url}`)
  await expect(list()).rejects.toThrow(`cannot be reached at ${model.url}`)
})

testAlone.for([
  ['anthropic', { data: [{ id: 'claude-x' }] }, 'x-api-key', ['anthropic/claude-x']],
  ['openai', { data: [{ id: 'gpt-x' }, { id: 'text-embedding-x' }] }, 'authorization', ['openai/gpt-x']],
  [
    'google',
    { models: [{ name: 'models/g', supportedGenerationMethods: ['generateContent'] }, { name: 'models/e' }] },
    'x-goog-api-key',
    ['google/g'],
  ],
  ['ollama', { data: null }, 'authorization', []],
] as const)("%s's list holds its chat models", async ([provider, listing, header, expected]) => {
  const server = createServer((request, response) => {
    response.writeHead(request.headers[header]?.includes(key) ? 200 : 401).end(JSON.stringify(listing))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  expect(await listModels(provider, { baseUrl, apiKey: key, network })).toEqual(expected)
  await expect(listModels(provider, { baseUrl, apiKey: 'wrong', network })).rejects.toThrow('refused the key')
})

test('a missing model, provider, key or address is refused with the way out', async ({ project, model }) => {
  const { agents } = project.context
  await expect(agents.model(null, {})).rejects.toThrow('set PLEACH_MODEL')
  await expect(agents.model('gpt-5', model.env)).rejects.toThrow('openai/…')
  await expect(agents.model('anthropic/x', model.env)).rejects.toThrow('set ANTHROPIC_API_KEY')
  await expect(agents.model('compatible/x', {})).rejects.toThrow('set PLEACH_BASE_URL')
  const PLEACH_BASE_URL = model.url.replace('//', '//me:made-up@')
  await expect(agents.model('compatible/x', { PLEACH_BASE_URL })).rejects.toThrow('holds a user name or password')
})

testAlone.for([
  ['box', 'http://box:11434/v1'],
  ['box:1', 'http://box:1/v1'],
  [':1', 'http://127.0.0.1:1/v1'],
  ['https://box/', 'https://box/v1'],
  ['box/', 'http://box:11434/v1'],
  ['box:1/ollama', 'http://box:1/ollama/v1'],
  ['::1', 'http://[::1]:11434/v1'],
  ['[::1]:1', 'http://[::1]:1/v1'],
  [' "box:1" ', 'http://box:1/v1'],
])('OLLAMA_HOST=%s is read as %s', ([OLLAMA_HOST, url]) => {
  expect(baseUrlOf('ollama', Settings.parse({}), { OLLAMA_HOST })).toBe(url)
})

const fatal = (cause: string) => ({ kind: 'final', message: expect.stringContaining(cause) })

testAlone.for([
  [429, '{"error":{"code":"insufficient_quota"}}', { kind: 'final' }],
  [429, '{"error":{"details":[{"retryDelay": "34s"}]}}', { kind: 'busy', waitMs: 34_000 }],
  [429, '{"error":{"code":"credit_balance_exhausted"}}', fatal('out of credit')],
  [429, '{"error":{"code":"project_spend_limit_exceeded"}}', fatal('spending limit')],
  [429, '{"error":{"code":"organization_usage_limit_exceeded"}}', fatal('spending limit')],
  [429, '{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}', fatal('spending limit')],
  [400, 'You have reached your specified workspace API usage limits', fatal('spending limit')],
  [429, '[{"quotaId": "RequestsPerDayPerModel"},{"retryDelay": "34s"}]', fatal("day's quota")],
  [429, '[{"quotaId": "TokensPerModelPerMinute"},{"retryDelay": "1.5s"}]', { kind: 'busy', waitMs: 1500 }],
  [400, 'request (9 tokens) exceeds the available context size (5 tokens)', { kind: 'overflow', window: 5 }],
  [429, 'Request too large for m on tokens per min (TPM): Limit 5, Requested 9.', fatal('limit for a minute')],
  [400, 'library/m:latest does not support tools', fatal('cannot call tools')],
  [529, 'overloaded_error', { kind: 'busy', waitMs: null }],
  [400, 'API key not valid', { message: expect.stringContaining('refused the key') }],
  [400, 'The input token count (9) exceeds the maximum number of tokens allowed (5).', { kind: 'overflow', window: 5 }],
  [400, '{"type":"exceed_context_size_error","n_ctx":4096}', { kind: 'overflow', window: 4096 }],
  [400, 'context_length_exceeded', { kind: 'overflow', window: null }],
  [502, 'Bad gateway', { kind: 'passing' }],
] as const)('%i %s is sorted by what helps', ([status, body, expected]) => {
  const refusal = { status, body, message: '' }
  expect(explain(refusal, 'compatible', { baseUrl: '', apiKey: null, network }, 'm')).toMatchObject(expected)
})

testAlone('a wait is read from seconds, milliseconds or a date', () => {
  const waitFor = (headers: Record<string, string>) =>
    explain({ status: 429, message: '', headers }, 'openai', { baseUrl: '', apiKey: null, network }, 'm')
  const later = new Date(Date.now() + 3_600_000).toUTCString()
  expect(waitFor({ 'retry-after': '2' })).toMatchObject({ waitMs: 2000 })
  expect(waitFor({ 'retry-after': '2', 'retry-after-ms': '1250' })).toMatchObject({ waitMs: 1250 })
  expect(waitFor({ 'retry-after': new Date(0).toUTCString() })).toMatchObject({ waitMs: null })
  expect(waitFor({ 'retry-after': later })).toMatchObject({ waitMs: expect.closeTo(3_600_000, -5) })
})
