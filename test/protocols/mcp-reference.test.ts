import { randomUUID } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { textOf } from '../support/model.ts'
import { test } from '../support/project.ts'
import * as other from './scripted.ts'
import { ask, callsOf, configure, everything, filesystem, listed, listen, noticesOf, whereIn } from './served.ts'

/** Its own HTTP servers listen on every interface, so it is served here, on the transports of its own SDK. */
async function serveEverything(): Promise<{ origin: string; forget: () => void }> {
  const load = createRequire(everything.args[0]!)
  const { createServer } = await import(load.resolve('./server/index.js'))
  const { StreamableHTTPServerTransport } = load('@modelcontextprotocol/sdk/server/streamableHttp.js')
  const { SSEServerTransport } = load('@modelcontextprotocol/sdk/server/sse.js')
  const sessions = new Map()
  const open = async (id: string, transport: object): Promise<void> => {
    const { server, cleanup } = createServer()
    onTestFinished(() => cleanup(id))
    await server.connect(sessions.set(id, transport).get(id))
  }
  const origin = await listen(async (request, response) => {
    const { url = '', method, headers } = request
    if (headers.authorization !== 'Bearer open-sesame') return response.writeHead(403).end()
    if (url === '/sse')
      return method === 'GET' ? open('sse', new SSEServerTransport('/said', response)) : response.writeHead(405).end()
    if (url.startsWith('/said')) return sessions.get('sse').handlePostMessage(request, response)
    const id = (headers['mcp-session-id'] as string | undefined) ?? randomUUID()
    if (!headers['mcp-session-id']) await open(id, new StreamableHTTPServerTransport({ sessionIdGenerator: () => id }))
    return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end()
  })
  return { origin, forget: () => [...sessions.keys()].forEach((id) => id === 'sse' || sessions.delete(id)) }
}

test.for(['stdio', 'http', 'sse'])(
  'the reference server gives all that it has over %s',
  async (transport, { project }) => {
    const served = transport === 'stdio' ? null : await serveEverything()
    project.env.WORD = 'open-sesame'
    // The older transport is found without being named.
    const remote = { url: `${served?.origin}/${transport}`, headers: { Authorization: 'Bearer ${WORD}' } }
    const model = await configure(project, { all: served ? remote : everything })
    const document = 'demo://resource/static/document/architecture.md'
    const turn = await ask(project, [
      ['mcp__all__get-tiny-image', {}],
      ['mcp__all__get-structured-content', { location: 'Chicago' }],
      ['mcp__all__get-resource-links', { count: 1 }],
      ['mcp__all__read_resource', {}],
      ['mcp__all__read_resource', { uri: 'demo://resource/dynamic/blob/7' }],
      ['mcp__all__trigger-long-running-operation', { duration: 0.1, steps: 2 }],
      ['mcp__all__get-sum', { a: 'one' }],
    ])
    expect([noticesOf(turn), ...callsOf(turn)]).toMatchObject([
      '',
      { status: 'done', image: { mediaType: 'image/png' } },
      { output: expect.stringMatching(/^\{"temperature":[^\n]*\}$/) },
      { output: expect.stringContaining('Resource demo://resource/dynamic/') },
      { output: expect.stringMatching(new RegExp(`${document}[^]*\\{resourceId\\}`)) },
      { output: expect.stringContaining('Resource 7: This is a base64 blob') },
      { status: 'done' },
      { status: 'failed' },
    ])
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/Everything Server.*data:image\/png;base64/)

    const where = await whereIn(project)
    const hint = '<city> [state]'
    expect(await project.api.setup.commands(where)).toContainEqual(
      expect.objectContaining({ name: 'all:args-prompt', hint }),
    )
    served?.forget()
    const complete = (text: string): Promise<string[]> =>
      project.api.mcp.complete({ workspaceId: where.workspaceId, text })
    expect(await complete('/all:completable-prompt E')).toEqual(['Engineering'])
    expect(await complete('/all:completable-prompt Sales name=D')).toEqual(['name=David'])
    const sent = async (prompt: string): Promise<string> => {
      const { error } = await ask(project, prompt, { approve: 'ask', unattended: true })
      return error ?? textOf(model.requests.at(-1)?.messages.at(-1))
    }
    expect(await sent('/all:args-prompt "New York" New York')).toBe("What's weather in New York, New York?")
    expect(await sent('/mcp__all__args-prompt state=Ohio')).toContain(
      `needs its "city". Send it as /all:args-prompt ${hint}`,
    )
    expect(await sent('/all:resource-prompt Text 3')).toContain('Resource 3: This is a plaintext resource')
    expect(await sent(`Sum up @all:${document}.`)).toContain('# Everything Server')
    expect((await listed(project))[0]).toMatchObject({ state: 'ready', hasResources: true })

    if (served) return
    const packed = await ask(project, [
      ['mcp__all__gzip-file-as-resource', { data: 'data:text/plain,hi', outputType: 'resource' }],
    ])
    const [, file = ''] = /are in (.*)\.\]/.exec(callsOf(packed)[0]!.output) ?? []
    expect([...(await readFile(file)).subarray(0, 2)]).toEqual([0x1f, 0x8b])
    await other.install(project)
    await other.ask(project, [], { agent: other.agent, prompt: '/all:args-prompt Oslo' })
    expect(await other.lastPrompt(project)).toContain("What's weather in Oslo?")
  },
)

test('the filesystem server works in its workspace, within the deny rules and the masks', async ({ project }) => {
  await project.write('.env', 'API_TOKEN=made-up-value-12345\n')
  await project.write('private/plan.txt', 'hidden')
  await project.write('docs/a.txt', 'one\n')
  await project.write(
    '.claude/settings.json',
    JSON.stringify({ permissions: { deny: ['Read(./private/**)', 'Edit(docs/**)'] } }),
  )
  await configure(project, { files: filesystem, docs: { ...filesystem, args: [...filesystem.args, 'docs'] } })
  const where = await whereIn(project)
  await project.api.mcp.restart({ ...where, name: 'files' })
  await expect.poll(() => project.api.mcp.log({ ...where, name: 'files' })).toContain('from MCP roots')

  const path = (name: string): string => join(project.directory, name)
  const turn = await ask(project, [
    ['mcp__files__write_file', { path: path('new.txt'), content: 'made' }],
    ['mcp__files__read_text_file', { path: path('.env') }],
    ['mcp__files__read_multiple_files', { paths: [path('private/plan.txt')] }],
    ['mcp__files__read_text_file', { path: path('docs/a.txt') }],
    ['mcp__files__move_file', { source: path('docs/a.txt'), destination: path('b.txt') }],
    ['mcp__docs__list_allowed_directories', {}],
  ])
  expect(callsOf(turn)).toMatchObject([
    { status: 'done' },
    { output: 'API_TOKEN=[key hidden by Pleach]\n' },
    { status: 'denied' },
    { output: 'one\n' },
    { status: 'denied' },
    { output: `Allowed directories:\n${path('docs')}` },
  ])
  expect(turn.files).toEqual([{ path: 'new.txt', change: 'added' }])
})
