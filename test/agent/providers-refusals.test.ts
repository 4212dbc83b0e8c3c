import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect } from 'vitest'
import type { Commit } from '../../shared/sessions.ts'
import { test } from './harness.ts'
import * as strict from './strict-providers.ts'
import { StrictServer, widthsIn, type Json, type Rule } from './strict-providers.ts'

const noticesOf = ({ parts }: Commit): string[] => parts.flatMap((part) => (part.type === 'notice' ? part.text : []))
const imagesOf = (...widths: number[]) => widths.map((width) => ({ mediaType: 'image/png', base64: btoa(`${width}`) }))
const done = { status: 'done', text: 'Done.' }

test("Claude's signed reasoning survives new instructions, a fork, a merge, a rewind and other models", async ({
  project,
  agent,
}) => {
  await project.repo()
  const server = await new StrictServer(...strict.anthropic).serve(project, 'anthropic/claude-haiku-5-5')
  const first = await agent.prompt('One')
  await project.write('AGENTS.md', 'Be brief.\n')
  const turns = [first, await agent.prompt('Two')]
  const { branchId } = await project.api.branches.fork({ commitId: first.id })
  turns.push(await agent.prompt('In the fork', { branchId }))
  await project.api.operations.merge({ into: first.branchId, branches: [branchId], env: project.env })
  turns.push(await agent.prompt('After the merge'))
  await project.api.operations.rewind({ id: first.id })
  turns.push(await agent.prompt('After the rewind'))
  expect(JSON.stringify(server.taken.at(-1))).toContain('Claude thinks.')

  // A dated name and a release that no catalogue has yet.
  for (const model of ['anthropic/claude-haiku-5-5-20261101', 'anthropic/claude-sonnet-6-1']) {
    turns.push(await agent.prompt('Another model', { model }))
    expect(server.taken.at(-1).thinking).toMatchObject({ type: 'adaptive', block_binding: {} })
  }
  expect(turns).toMatchObject(turns.map(() => done))
  expect(server.refused).toEqual([])
})

test('behind a gateway without the binding option, stale reasoning is left out and new reasoning is kept', async ({
  project,
  agent,
}) => {
  const gateway: Rule = ({ thinking }) =>
    thinking.block_binding && 'thinking.block_binding: Extra inputs are not permitted'
  const server = await new StrictServer(gateway, ...strict.anthropic).serve(project, 'anthropic/claude-opus-5-5')
  await agent.prompt('One')
  await project.write('AGENTS.md', 'Be brief.\n')
  expect(await agent.prompt('Two')).toMatchObject(done)
  expect(server.refused).toEqual([expect.stringContaining('Extra inputs'), expect.stringContaining('is bound to')])
  expect(server.taken.map((body) => JSON.stringify(body).split('Claude thinks.').length - 1)).toEqual([0, 1, 0, 1])
})

test.for([
  ['openai/gpt-5', 1],
  ['openai/o3', 2],
] as const)(
  '%s answers an unverified organisation, which is refused only once',
  async ([id, refusals], { project, agent }) => {
    const server = await new StrictServer(...strict.unverifiedOpenAi).serve(project, id)
    expect([await agent.prompt('One'), await agent.prompt('Two')]).toMatchObject([done, done])
    expect(server.refused).toHaveLength(refusals)
  },
)

test.for([
  ['openai/gpt-5', 'The encrypted content for item rs_1 could not be verified.'],
  ['google/gemini-3.5-flash', 'Corrupted thought signature.'],
] as const)('%s goes on when a new key cannot open its sealed reasoning', async ([id, refusal], { project, agent }) => {
  let isNewKey = false
  const server = new StrictServer((body) => isNewKey && JSON.stringify(body).includes('sealed') && refusal)
  await server.serve(project, id)
  await agent.prompt('One')
  expect(JSON.stringify(server.taken[1])).toContain('sealed')
  isNewKey = true
  expect(await agent.prompt('Two')).toMatchObject(done)
})

test.for<[string, string, (body: Json) => unknown]>([
  ['openai/gpt-5', "Unknown parameter: 'prompt_cache_key'.", (body) => body.prompt_cache_key],
  ['anthropic/claude-sonnet-6', 'adaptive thinking is not supported on this model', (body) => body.thinking],
  [
    'anthropic/claude-sonnet-6',
    'max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens for claude-sonnet-6',
    (body) => body.max_tokens > 64_000,
  ],
])('%s goes on after "%s"', async ([id, refusal, isRefused], { project, agent }) => {
  const server = await new StrictServer((body) => Boolean(isRefused(body)) && refusal).serve(project, id)
  expect([await agent.prompt('Hi'), server.refused]).toMatchObject([done, [refusal]])
})

test('one conversation goes from Gemini and Claude through Groq, llama.cpp, DeepSeek and Mistral', async ({
  project,
  agent,
}) => {
  await project.write('a.txt', 'alpha')
  for (const id of ['google/gemini-3.5-flash', 'anthropic/claude-sonnet-4-5']) {
    await new StrictServer().serve(project, id)
    await agent.prompt('Begin')
  }
  // This turn ends on a tool's result.
  await project.api.settings.set({ path: ['limits', 'stepsPerTurn'], value: 1 })
  await agent.prompt('Stop halfway')
  await project.api.settings.set({ path: ['limits', 'stepsPerTurn'], value: 200 })

  for (const [name, rules, refusals] of [
    ['groq', strict.groq, 1],
    ['llama', strict.llamaCpp, 0],
    ['deepseek', strict.deepSeek, 1],
    ['mistral', strict.mistral, 3],
  ] as const) {
    const server = await new StrictServer(...rules).serve(project, `compatible/${name}`)
    const turns = [await agent.prompt('Look at @a.txt'), await agent.prompt('Again')]
    expect([turns, turns.flatMap(noticesOf), server.refused.length]).toMatchObject([[done, done], [], refusals])
    expect(JSON.stringify(server.taken)).not.toMatch(/(Gemini|Claude) thinks|"name":"read","arguments"/)
    expect(server.taken[0].messages.at(-1).content).toMatch(/^Look at @a.txt\n.*alpha/s)
    expect(JSON.stringify(server.taken[1]).includes('The server thinks.')).toBe(name !== 'groq')
  }
})

test('a reply that Gemini gives up is asked for again, and is never a finished turn', async ({ project, agent }) => {
  const server = await new StrictServer().serve(project, 'google/gemini-3.5-flash')
  server.mishaps.push('UNEXPECTED_TOOL_CALL', 'MISSING_THOUGHT_SIGNATURE')
  expect(await agent.prompt('One')).toMatchObject(done)
  server.mishaps.push(...Array<string>(4).fill('TOO_MANY_TOOL_CALLS'))
  expect(await agent.prompt('Two')).toMatchObject({ status: 'failed', error: expect.stringContaining('TOO_MANY') })
})

test('too many images, or one too large, cost only the oldest, and the chat says so', async ({ project, agent }) => {
  const server = await new StrictServer(...strict.anthropic).serve(project, 'anthropic/claude-sonnet-4-5')
  await agent.prompt('Many', { images: imagesOf(2500, ...Array<number>(19).fill(100)) })
  const many = await agent.prompt('One more', { images: imagesOf(101) })
  expect([many, noticesOf(many)]).toMatchObject([done, [expect.stringContaining('only the newest 20')]])
  expect(widthsIn(server.taken.at(-1))).toEqual([...Array<number>(19).fill(100), 101])

  const huge = await agent.prompt('Huge', { images: imagesOf(9000) })
  expect([huge, noticesOf(huge)]).toMatchObject([done, [expect.stringContaining('none of')]])
  expect(JSON.stringify(server.taken.at(-1))).toContain('Huge\\n[An image is left out')
  expect(await agent.prompt('Two small', { images: imagesOf(7, 8) })).toMatchObject(done)
  expect(widthsIn(server.taken.at(-1))).toEqual([7, 8])
})

test("an MCP tool's schema that is refused costs neither the turn nor the tool", async ({ project, agent }) => {
  const text = { type: 'string' }
  const tools = [
    {
      name: 'either',
      inputSchema: { type: 'object', anyOf: [{ properties: { id: text } }, { properties: { url: text } }] },
    },
    { name: 'odd', inputSchema: { type: 'object', properties: { 'filter[name]': text } } },
    { name: 'fine', inputSchema: { type: 'object', properties: { id: text } } },
  ]
  const mcp = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end()
    const { id, method, params }: Json = await json(request)
    const hello = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'm', version: '1' } }
    const result = method === 'initialize' ? hello : method === 'tools/list' ? { tools } : null
    const answer = { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No' } }) }
    response.writeHead(id === undefined ? 202 : 200, { 'content-type': 'application/json' }).end(JSON.stringify(answer))
  })
  const url = `http://127.0.0.1:${await strict.listen(mcp)}/mcp`
  await project.write('.mcp.json', JSON.stringify({ mcpServers: { m: { type: 'http', url } } }))
  await project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted: true })
  const server = await new StrictServer(...strict.anthropic).serve(project, 'anthropic/claude-sonnet-4-5')

  const turn = await agent.prompt('Hi')
  expect([turn, noticesOf(turn)]).toMatchObject([done, [expect.stringContaining('of mcp__m__odd are')]])
  const offered = server.taken[0].tools.filter(({ name }: Json) => name.startsWith('mcp__'))
  expect(offered.map((tool: Json) => Object.keys(tool.input_schema.properties))).toEqual([['id', 'url'], [], ['id']])
  expect([offered[1].description, server.refused.length]).toEqual([expect.stringContaining('filter[name]'), 1])

  tools.push(...Array.from({ length: 128 }, (_, index) => ({ ...tools[2]!, name: `more${index}` })))
  await project.api.mcp.restart({ workspaceId: (await project.locate()).session.workspaceId, name: 'm' })
  const tooMany = "Invalid 'tools': array too long. Expected an array with maximum length 128."
  await new StrictServer((body) => body.tools.length > 128 && tooMany).serve(project, 'openai/gpt-5')
  const crowded = await agent.prompt('Hi')
  expect([crowded, noticesOf(crowded)]).toMatchObject([done, [expect.stringContaining('only 128 tools')]])
})

test('a refusal in unknown words gets one plain request, and then names the way out', async ({ project, agent }) => {
  const server = new StrictServer((body) => /image_url|forbidden/.test(JSON.stringify(body)) && 'Invalid input.')
  await server.serve(project, 'compatible/m')
  expect(await agent.prompt('See', { images: imagesOf(1) })).toMatchObject(done)
  const turn = await agent.prompt('A forbidden word')
  expect([turn.error, noticesOf(turn), server.refused.length]).toEqual([expect.stringContaining('rewind'), [], 3])
})
