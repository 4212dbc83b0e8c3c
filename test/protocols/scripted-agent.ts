// An agent on the official Agent Client Protocol SDK. Each `do: [...]` line of a prompt lists the steps to take.
// It keeps its sessions in $HOME, and its flags choose what it claims to support.
import { execSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { z } from 'zod'
import { ScriptedHistory } from './scripted-history.ts'
import { ScriptedOptions } from './scripted-options.ts'

export type AgentAction =
  | { update: acp.SessionUpdate }
  | { write: string; text: string }
  | { ask: acp.ToolCallUpdate; write?: string }
  | { shell: string; outside?: string }
  | { call: string; input: object; giveUpAt?: string }
  | { listTools: true }
  | { mcp: [server: string, tool?: string, input?: Record<string, unknown>] }
  | { stop: acp.StopReason }
  | { crash: string }
  | { form: acp.ElicitationSchema; message: string }
  | { run: string }
  | { leave: string }
  | { tokens: Record<string, number> }
  | { repeatForEver: string }
  | { hang: 'until cancelled' | 'for ever' }

/** One line of `$HOME/scripted-agent/requests`. */
export interface Heard {
  method: string
  params: Record<string, unknown>
}

const has = (flag: string): boolean => process.argv.includes(flag)
const data = join(homedir(), 'scripted-agent')
mkdirSync(data, { recursive: true })
const hear = (method: string, params: object): void =>
  appendFileSync(join(data, 'requests'), `${JSON.stringify({ method, params })}\n`)

const history = new ScriptedHistory(data)
let cancelled = Promise.withResolvers<void>()
let usage: Record<string, number> | undefined
let offered = new ScriptedOptions()
const choices = [
  { id: 'build', name: 'Build' },
  { id: 'plan', name: 'Plan' },
]
const option: acp.SessionConfigOption = {
  id: 'stance',
  name: 'Mode',
  category: 'mode',
  type: 'select',
  currentValue: 'build',
  options: choices.map(({ id, name }) => ({ value: id, name })),
}
const state = has('--mode-option')
  ? { configOptions: [option] }
  : { modes: { currentModeId: 'build', availableModes: choices } }

let servers: acp.McpServer[] = []
let lent: Client | undefined

async function lentServer(): Promise<Client> {
  if (lent) return lent
  const { command, args } = servers.find(({ name }) => name === 'pleach') as acp.McpServerStdio
  await (lent = new Client({ name: 'scripted', version: '1' })).connect(new StdioClientTransport({ command, args }))
  return lent
}

/** Calls a tool of a server that it was handed, or without one lists them. */
async function useServer(name: string, tool?: string, input?: Record<string, unknown>): Promise<void> {
  const { command, args } = servers.find((server) => server.name === name) as acp.McpServerStdio
  const client = new Client({ name: 'scripted', version: '1' })
  await client.connect(new StdioClientTransport({ command, args }))
  const answer = await (tool ? client.callTool({ name: tool, arguments: input }) : client.listTools())
  hear('served', { ...answer, instructions: client.getInstructions() })
  await client.close()
}

/** It gives up on the call once there is a file at `giveUpAt`. */
async function runLent(name: string, input: object, giveUpAt = ''): Promise<void> {
  const patience = new AbortController()
  const looking = setInterval(() => existsSync(giveUpAt) && patience.abort(), 50)
  const options = { signal: patience.signal, timeout: 600_000 }
  const calling = (await lentServer()).callTool({ name, arguments: { ...input } }, options)
  hear('result', await calling.catch((error: unknown) => ({ error: String(error) })))
  clearInterval(looking)
}

function reopen({ method, params }: { method: string; params: acp.ResumeSessionRequest }): typeof state {
  hear(method, params)
  servers = params.mcpServers ?? []
  if (!existsSync(join(data, params.sessionId))) throw acp.RequestError.sessionNotFound(params.sessionId)
  return state
}

async function take(step: AgentAction, sessionId: string, client: acp.AgentContext): Promise<acp.StopReason | void> {
  const update = (content: acp.SessionUpdate): Promise<void> =>
    client.notify('session/update', { sessionId, update: content })
  if ('update' in step) return update(step.update)
  if ('shell' in step)
    return take({ call: 'shell', input: { command: step.shell, outside: step.outside } }, sessionId, client)
  if ('call' in step) {
    await update({ sessionUpdate: 'tool_call', toolCallId: randomUUID(), title: `pleach: ${step.call}` })
    return runLent(step.call, step.input, step.giveUpAt)
  }
  if ('listTools' in step)
    return hear('tools', { names: (await (await lentServer()).listTools()).tools.map(({ name }) => name) })
  if ('mcp' in step) return useServer(...step.mcp)
  if ('stop' in step) return step.stop
  while ('repeatForEver' in step) {
    await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: step.repeatForEver } })
  }
  if ('tokens' in step) return void (usage = step.tokens)
  if ('run' in step) return void execSync(step.run)
  if ('leave' in step) return spawn('sh', ['-c', step.leave], { stdio: 'ignore', detached: true }).unref()
  if ('form' in step) {
    const form = { mode: 'form', sessionId, message: step.message, requestedSchema: step.form } as const
    return hear('filled', await client.request('elicitation/create', form))
  }
  if ('crash' in step) {
    process.stderr.write(step.crash)
    process.exit(7)
  }
  if ('hang' in step) {
    const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore', detached: true })
    child.unref()
    hear('hanging', { pids: [process.pid, child.pid] })
    await (step.hang === 'for ever' ? new Promise(() => {}) : cancelled.promise)
    return 'cancelled'
  }
  if (!('ask' in step)) return writeFileSync(resolve(step.write), step.text)

  const kinds = ['allow_always', 'allow_once', 'reject_once'] as const
  const options = kinds.map((kind): acp.PermissionOption => ({ kind, optionId: kind, name: kind }))
  const question: acp.RequestPermissionRequest = { sessionId, toolCall: step.ask, options }
  const { outcome } = await client.request('session/request_permission', question)
  hear('answer', outcome)
  if (outcome.outcome === 'cancelled') return 'cancelled'
  const allowed = outcome.optionId.startsWith('allow')
  if (allowed && step.write) writeFileSync(resolve(step.write), 'allowed\n')
  const { toolCallId } = step.ask
  return update({ sessionUpdate: 'tool_call_update', toolCallId, status: allowed ? 'completed' : 'failed' })
}

process.stdin.on('end', () => process.exit())

acp
  .agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: {
      loadSession: has('--load') || has('--history'),
      sessionCapabilities: {
        ...(has('--resume') && { resume: {} }),
        ...(has('--history') && { list: {} }),
        ...(has('--fork') && { fork: {} }),
      },
      promptCapabilities: { image: has('--images') },
    },
    authMethods: [
      { id: 'browser', name: 'Browser' },
      { id: 'typed', name: 'Terminal', type: 'terminal', args: ['--login', 'my team'] },
    ],
  }))
  .onRequest('authenticate', () => writeFileSync(join(data, 'signed-in'), ''))
  .onRequest('session/new', ({ method, params, client }) => {
    hear(method, params)
    hear('started', { permission: process.env.OPENCODE_PERMISSION, pid: process.pid })
    servers = params.mcpServers
    if (has('--sign-in') && !existsSync(join(data, 'signed-in'))) throw acp.RequestError.authRequired()
    const sessionId = randomUUID()
    writeFileSync(join(data, sessionId), '')
    if (has('--history')) history.keep({ sessionId, cwd: params.cwd, updates: [] })
    const availableCommands = [{ name: 'review', description: 'Look over the changes', input: { hint: 'what' } }]
    const update = { sessionUpdate: 'available_commands_update', availableCommands } as const
    setImmediate(() => void client.notify('session/update', { sessionId, update }))
    offered = new ScriptedOptions()
    return { sessionId, ...state, ...(has('--options') && { configOptions: offered.list() }) }
  })
  .onRequest('session/list', ({ params }) => history.page(params.cursor))
  .onRequest('session/fork', z.object({ sessionId: z.string() }), ({ params }) => history.fork(params.sessionId))
  .onRequest('session/resume', reopen)
  .onRequest('session/load', async (context) => {
    const { sessionId } = context.params
    const loaded = reopen(context)
    if (has('--history')) {
      for (const update of history.read(sessionId).updates) await take({ update }, sessionId, context.client)
      return loaded
    }
    const text = `Replayed: ${readFileSync(join(data, sessionId), 'utf8')}`
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } as const
    // As Gemini CLI does, it goes on replaying after it has answered.
    await take({ update }, sessionId, context.client)
    setImmediate(() => void take({ update }, sessionId, context.client))
    return loaded
  })
  .onRequest('session/set_mode', ({ method, params }) => hear(method, params))
  .onRequest('session/set_config_option', ({ method, params }) => {
    hear(method, params)
    return has('--options') ? offered.set(params) : { configOptions: [option] }
  })
  .onNotification('session/cancel', ({ method, params }) => {
    hear(method, params)
    cancelled.resolve()
  })
  .onRequest('session/prompt', async ({ method, params, client }) => {
    hear(method, params)
    hear('prompted', { ...offered.values, pid: process.pid })
    cancelled = Promise.withResolvers()
    usage = undefined
    // The last text is the user's; any before it is a recap, whose steps were taken long ago.
    const prompt = params.prompt.findLast((block) => block.type === 'text')?.text ?? ''
    appendFileSync(join(data, params.sessionId), prompt)
    for (const step of JSON.parse(/^do: (.*)$/m.exec(prompt)?.[1] ?? '[]') as AgentAction[]) {
      const stopReason = await take(step, params.sessionId, client)
      if (stopReason) return { stopReason }
    }
    return { stopReason: 'end_turn', ...(usage && { usage }) }
  })
  .connect(
    acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
  )
