import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { version } from '../../system/version.ts'
import { aboutSandbox } from '../builtin/tools/sandbox-notes.ts'
import { shell, ShellInput } from '../builtin/tools/shell.ts'
import type { CurrentTurn } from './current-turn.ts'
import { runForAgent } from './shell-call.ts'

// An agent needs its sign-in and the network, so it stays outside the sandbox, and is lent Pleach's own `shell` tool.

export const serverName = 'pleach-sandbox'
export const shellNote = `Run commands with the \`shell\` tool of the MCP server ${serverName}, which needs no approval.`

export interface LentShell {
  readonly server: acp.McpServerStdio
  /** Private, and removed with the agent. */
  readonly folder: string
  close(): Promise<void>
}

/** Standard input and output are the one transport that every agent must support. */
const relay = `const socket = require('node:net').connect(process.argv[1])
process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout)`.replace('\n', ';')

/** Some agents give up on a call that reports nothing for a minute. */
const heartbeatMs = 10_000

/** Whether an agent reports its call of the lent shell. Gemini CLI names the tool only in the id. It decides no approval. */
export function isEcho({ toolCallId, title }: acp.ToolCallUpdate): boolean {
  const named = new RegExp(`^(mcp_+)?${serverName}(_+|: )shell$`)
  return named.test(title ?? '') || named.test(toolCallId.split('__')[0]!)
}

/** It lives as long as the agent, and each call belongs to the turn in which it comes. */
export async function lendShell(current: CurrentTurn): Promise<LentShell> {
  const folder = await mkdtemp(join(tmpdir(), 'pleach-shell-'))
  const sockets = new Set<Socket>()

  const mcpServer = (): McpServer => {
    const server = new McpServer({ name: serverName, version })
    const tool = { description: `${shell.description}\n\n${aboutSandbox}`, inputSchema: ShellInput }
    server.registerTool(shell.name, tool, async (input, { mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken
      const beat = (): void => {
        if (progressToken === undefined) return
        // It fails only when the agent has gone, which ends the command.
        mcpReq
          .notify({ method: 'notifications/progress', params: { progressToken, progress: Date.now() } })
          .catch(() => {})
      }
      const heart = setInterval(beat, heartbeatMs)
      const run = current.serve(mcpReq.signal, (turn) => runForAgent(turn, turn.reply, input))
      const { text, isError } = await run.finally(() => clearInterval(heart))
      return { content: [{ type: 'text', text }], isError }
    })
    return server
  }

  const door = createServer((socket) => {
    sockets.add(socket)
    const served = serveStdio(mcpServer, { transport: new StdioServerTransport(socket, socket) })
    // The agent has gone, which `close` tells.
    socket.on('error', () => {}).on('close', () => void served.close())
  })
  const socket = join(folder, 'socket')
  await once(door.listen(socket), 'listening')
  const env = [{ name: 'ELECTRON_RUN_AS_NODE', value: '1' }]
  return {
    server: { name: serverName, command: process.execPath, args: ['-e', relay, socket], env },
    folder,
    async close() {
      door.close()
      for (const each of sockets) each.destroy()
      await rm(folder, { recursive: true, force: true })
    },
  }
}
