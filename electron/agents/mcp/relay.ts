import { once } from 'node:events'
import { mkdtemp } from 'node:fs/promises'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { ServerContext } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import type { Relay } from './calls.ts'

// How another agent reaches an MCP server that Pleach runs. Standard input and output are the one transport that every
// agent must support, so it starts a small program that joins those to a socket.

const script = [
  "const socket = require('node:net').connect(process.argv[1])",
  "process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout)",
].join(';')

/** Some agents give up on a call that reports nothing for a minute. */
const heartbeatMs = 10_000

/** Private. The monitor knows by its name that a call through it hides no write. */
export function makeSocketFolder(): Promise<string> {
  return mkdtemp(join(tmpdir(), 'pleach-mcp-'))
}

export function socketIn(folder: string, name: string): string {
  return join(process.platform === 'win32' ? '\\\\?\\pipe' : '', folder, name)
}

export function relayTo(name: string, socket: string): Relay {
  return { name, command: process.execPath, args: ['-e', script, socket], env: { ELECTRON_RUN_AS_NODE: '1' } }
}

/** Serves each client of the socket until `closed`, which also ends those that are connected. */
export async function serveAt(
  path: string,
  closed: AbortSignal,
  serverFor: (client: Socket) => ReturnType<Parameters<typeof serveStdio>[0]>,
): Promise<void> {
  const clients = new Set<Socket>()
  const listener = createServer((client) => {
    const served = serveStdio(() => serverFor(client), { transport: new StdioServerTransport(client, client) })
    // The agent has gone, which `close` tells.
    clients.add(client.on('error', () => {}))
    client.on('close', () => (clients.delete(client), void served.close()))
  })
  closed.addEventListener('abort', () => clients.forEach((client) => client.destroy()))
  await once(listener.listen({ path, signal: closed }).unref(), 'listening')
}

export function withHeartbeat<Result>({ mcpReq }: ServerContext, call: Promise<Result>): Promise<Result> {
  const progressToken = mcpReq._meta?.progressToken
  if (progressToken === undefined) return call
  const heart = setInterval(() => {
    const params = { progressToken, progress: Date.now() }
    // It fails only when the agent has gone, which ends the call.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {})
  }, heartbeatMs)
  return call.finally(() => clearInterval(heart))
}
