import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buffer, json } from 'node:stream/consumers'
import { createMcpHandler, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server'
import { expect, onTestFinished } from 'vitest'
import { readMcpConfig } from '../../electron/agents/mcp/config.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { Commit } from '../../shared/sessions.ts'
import { startScriptedModel } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'
import { notesServer } from './notes-server.ts'

const notes = { command: process.execPath, args: [join(import.meta.dirname, 'notes-server.ts')] }
const save = ['mcp__notes__save', { path: 'note.txt', text: 'hello' }]

async function configure(project: TestProject, mcpServers: object, trusted = true): Promise<void> {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.write('.mcp.json', JSON.stringify({ mcpServers }))
  await project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted })
}

async function ask(project: TestProject, steps: unknown[], options: Partial<TurnInput> = {}): Promise<Commit> {
  const { id } = await project.run(`script: ${JSON.stringify(steps)}`, options)
  return project.api.commits.get({ id })
}

const callsOf = ({ parts }: Commit) => parts.filter((part) => part.type === 'tool')

/** Serves the notes over HTTP to those who bring the token. */
async function serveNotes(token: string): Promise<string> {
  const handler = createMcpHandler(notesServer)
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(403).end()
    const { method, headers, url } = request
    const body = method === 'POST' ? await buffer(request) : null
    const answer = await handler.fetch(
      new Request(`http://${headers.host}${url}`, { method, headers: headers as Record<string, string>, body }),
    )
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`
}

/** The same over the transport of 2024, which the official server package no longer has. */
async function streamNotes(token: string): Promise<string> {
  let transport: Transport
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(403).end()
    if (request.method === 'POST') {
      transport.onmessage?.((await json(request)) as JSONRPCMessage)
      return void response.writeHead(202).end()
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const emit = async (event: string, data: string) => void response.write(`event: ${event}\ndata: ${data}\n\n`)
    transport = {
      start: () => emit('endpoint', '/messages'),
      send: (message) => emit('message', JSON.stringify(message)),
      close: async () => void response.end(),
    }
    await notesServer().connect(transport)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/sse`
}

test("what a server writes is the turn's, and is reverted", async ({ project }) => {
  await configure(project, { notes: { ...notes, env: { AUTHOR: '${WHO} ${UNSET:-Taker}' } } })
  const turn = await ask(project, [save, ['mcp__notes__about', {}]], { env: { WHO: 'Note' } })
  expect(turn.files).toEqual([{ path: 'note.txt', change: 'added' }])
  const about = JSON.parse(callsOf(turn)[1]!.output) as { pid: number; author: string }
  expect(about.author).toBe('Note Taker')
  await expect.poll(() => isRunning(about.pid)).toBe(false)

  // No monitor watches a server.
  await project.api.operations.revert({ id: turn.id, unsure: 'take' })
  expect(await project.exists('note.txt')).toBe(false)
})

test("all that a server's launcher started ends with the turn", async ({ project }) => {
  const stubborn = `sleep 60 & echo $! >>../pids; "$0" "$1"; wait`
  await configure(project, { notes: { command: 'sh', args: ['-c', stubborn, notes.command, ...notes.args] } })
  expect(callsOf(await ask(project, [save]))).toMatchObject([{ status: 'done' }])
  expect((await project.read('../pids')).trim().split('\n').map(Number).filter(isRunning)).toEqual([])
})

test("a command's background child outlives the turn's servers", async ({ project }) => {
  await configure(project, { notes })
  await ask(project, [['shell', { command: 'sleep 60 & echo $! >../pid' }]])
  const [left] = await project.api.processes.list()
  expect(isRunning(Number(await project.read('../pid')))).toBe(true)
  await project.api.processes.stop({ id: left!.id })
})

test('a server is reached over the older event stream, with its headers', async ({ project }) => {
  const headers = { Authorization: 'Bearer open-sesame' }
  await configure(project, { notes: { type: 'sse', url: await streamNotes('open-sesame'), headers } })
  const turn = await ask(project, [['mcp__notes__save', { path: join(project.directory, 'note.txt'), text: 'hello' }]])
  expect(turn.files).toEqual([{ path: 'note.txt', change: 'added' }])
})

test('a server is reached over HTTP with its headers', async ({ project }) => {
  const headers = { Authorization: 'Bearer ${NOTES_TOKEN}' }
  await configure(project, { notes: { type: 'http', url: await serveNotes('open-sesame'), headers } })
  const step = ['mcp__notes__save', { path: join(project.directory, 'note.txt'), text: 'hello' }]
  const turn = await ask(project, [step], { env: { NOTES_TOKEN: 'open-sesame' } })
  expect(turn.files).toEqual([{ path: 'note.txt', change: 'added' }])
})

test('no server starts before the project is trusted, and trust is asked with its command and gives no key', async ({
  project,
}) => {
  await configure(project, { notes: { command: 'touch', args: ['started'] } }, false)
  expect(callsOf(await ask(project, [save]))).toMatchObject([{ status: 'failed' }])
  expect(await project.exists('started')).toBe(false)
  const { projectId } = (await project.locate()).session
  expect((await project.api.projects.settings({ projectId })).awaitingTrust.join()).toContain('touch started')

  const args = ['-c', 'echo "$GROQ_API_KEY,$OWN" >keys']
  await configure(project, { notes: { command: 'sh', args, env: { OWN: '${MISTRAL_API_KEY}' } } })
  await ask(project, [], { env: { ...project.env, GROQ_API_KEY: 'unnamed', MISTRAL_API_KEY: 'named' } })
  expect(await project.read('keys')).toBe(',named\n')
})

test("a server's tool needs approval, even where edits are allowed", async ({ project }) => {
  await configure(project, { notes })
  expect(callsOf(await ask(project, [save], { approve: 'edits', unattended: true }))).toMatchObject([
    { status: 'denied' },
  ])
  expect(await project.exists('note.txt')).toBe(false)
})

test('a broken server is named in the turn, and the others work', async ({ project }) => {
  await configure(project, {
    notes,
    dies: { command: process.execPath, args: ['-e', 'console.error("no licence"); process.exit(1)'] },
    unset: { command: '${NOT_SET}' },
    shapeless: { args: 1 },
  })
  const turn = await ask(project, [save])
  expect(turn).toMatchObject({ status: 'done', files: [{ path: 'note.txt' }] })
  const notices = turn.parts.flatMap((part) => (part.type === 'notice' ? [part.text] : [])).join('\n')
  for (const problem of [/"dies"[^]*no licence/, /"unset".*NOT_SET/, /"shapeless"/]) expect(notices).toMatch(problem)

  await project.write('.mcp.json', '{\n"mcpServers": {\n"a" 1 } }')
  expect(JSON.stringify((await ask(project, [])).parts)).toContain('.mcp.json:3:5: a colon is missing')
})

test('.mcp.json is read as other tools write it, and what cannot be read is named', async ({ project }) => {
  const read = async (content: string | Buffer) => {
    await project.write('.mcp.json', content)
    return readMcpConfig({ root: project.directory, env: {} }, 'all')
  }
  const mcpServers = {
    local: { command: 'serve', args: [8080], env: { DEBUG: true } },
    remote: { type: 'streamable-http', url: 'unused' },
    off: { command: 'serve', disabled: true },
    odd: { command: 'serve', args: '--quiet' },
  }
  expect(await read(JSON.stringify({ mcpServers }))).toEqual({
    servers: [
      { name: 'local', type: 'stdio', command: 'serve', args: ['8080'], env: { DEBUG: 'true' } },
      { name: 'remote', type: 'http', url: 'unused', headers: {} },
    ],
    problems: [expect.stringMatching(/"odd".*"args".*expected array/)],
  })
  expect(await read('')).toEqual({ servers: [], problems: [] })
  expect((await read(JSON.stringify({ servers: mcpServers }))).problems[0]).toContain('named "mcpServers"')
  expect((await read(Buffer.from('\ufeff{}', 'utf16le'))).problems[0]).toContain('Save it as UTF-8')
})

test("a tool's error and a server's death go to the model as results", async ({ project }) => {
  await configure(project, { notes })
  const { tools } = await project.api.commits.context({ id: (await ask(project, [])).id })
  const renamed = tools.find(({ name }) => /^mcp__notes__always_fails_\w+$/.test(name))!.name

  const turn = await ask(project, [
    [renamed, {}],
    ['mcp__notes__crash', {}],
  ])
  expect(turn.status).toBe('done')
  expect(callsOf(turn)).toMatchObject([
    { status: 'failed', output: expect.stringContaining('The notebook is full') },
    { status: 'failed', output: expect.stringContaining('MCP server "notes" failed') },
  ])
})

test('stop ends a call that hangs, and the next turn works', async ({ project }) => {
  await configure(project, { notes })
  const branchId = (await project.locate()).branch.id
  const turn = ask(project, [['mcp__notes__hang', {}]])
  const calls = async () => (await project.api.branches.transcript({ branchId })).commits.flatMap(callsOf)
  await expect.poll(calls).toMatchObject([{ status: 'running' }])
  await project.api.turns.stop({ branchId })

  expect((await turn).status).toBe('interrupted')
  expect((await ask(project, [save])).status).toBe('done')
})
