import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { version } from '../../system/version.ts'
import type { SharedTool } from '../builtin/tools/tool.ts'
import type { CurrentTurn } from './current-turn.ts'
import { runLent } from './lent-call.ts'

// The MCP server that lends Pleach's tools to one agent. A call names no session: it acts in that agent's own turn.

export const serverName = 'pleach'
export const shellNote = `Run commands with the \`shell\` tool of the MCP server ${serverName}, which needs no approval.`

export interface LentServer {
  readonly server: acp.McpServerStdio
  readonly toolNames: readonly string[]
  /** Private, and removed with the agent. */
  readonly folder: string
  /** Whether the agent reports a call of one of these tools. It decides no approval. */
  isEcho(call: acp.ToolCallUpdate): boolean
  close(): Promise<void>
}

/** Standard input and output are the one transport that every agent must support. */
const relay = `const socket = require('node:net').connect(process.argv[1])
process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout)`.replace('\n', ';')

/** Some agents give up on a call that reports nothing for a minute. */
const heartbeatMs = 10_000

function serving(tools: readonly SharedTool[], current: CurrentTurn): McpServer {
  const server = new McpServer({ name: serverName, version })
  for (const tool of tools) {
    const { name, description, input: inputSchema } = tool
    server.registerTool(name, { description, inputSchema }, async (input, { mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken
      const beat = (): void => {
        if (progressToken === undefined) return
        // It fails only when the agent has gone, which ends the call.
        mcpReq
          .notify({ method: 'notifications/progress', params: { progressToken, progress: Date.now() } })
          .catch(() => {})
      }
      const heart = setInterval(beat, heartbeatMs)
      return current.serve(mcpReq.signal, (turn) => runLent(turn, tool, input)).finally(() => clearInterval(heart))
    })
  }
  return server
}

/** It lives as long as the agent, and each call belongs to the turn in which it comes. */
export async function lend(tools: readonly SharedTool[], current: CurrentTurn): Promise<LentServer> {
  const folder = await mkdtemp(join(tmpdir(), 'pleach-shell-'))
  const sockets = new Set<Socket>()
  const door = createServer((socket) => {
    sockets.add(socket)
    const served = serveStdio(() => serving(tools, current), { transport: new StdioServerTransport(socket, socket) })
    // The agent has gone, which `close` tells.
    socket.on('error', () => {}).on('close', () => void served.close())
  })
  const socket = join(process.platform === 'win32' ? '\\\\?\\pipe' : '', folder, 'socket')
  await once(door.listen(socket), 'listening')
  const env = [{ name: 'ELECTRON_RUN_AS_NODE', value: '1' }]
  const toolNames = tools.map(({ name }) => name)
  const named = new RegExp(`^(mcp_+)?${serverName}(_+|: )(${toolNames.join('|')})$`)
  return {
    server: { name: serverName, command: process.execPath, args: ['-e', relay, socket], env },
    toolNames,
    folder,
    // Gemini CLI names the tool only in the id.
    isEcho: ({ toolCallId, title }) => named.test(title ?? '') || named.test(toolCallId.split('__')[0]!),
    async close() {
      door.close()
      for (const each of sockets) each.destroy()
      await rm(folder, { recursive: true, force: true })
    },
  }
}
