import { rm } from 'node:fs/promises'
import type * as acp from '@agentclientprotocol/sdk'
import { McpServer } from '@modelcontextprotocol/server'
import { version } from '../../system/version.ts'
import type { SharedTool } from '../builtin/tools/tool.ts'
import { makeSocketFolder, relayTo, serveAt, socketIn, withHeartbeat } from '../mcp/relay.ts'
import type { CurrentTurn } from './current-turn.ts'
import { runLent } from './lent-call.ts'
import { toAcpServer } from './mcp-servers.ts'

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

function serving(tools: readonly SharedTool[], current: CurrentTurn): McpServer {
  const server = new McpServer({ name: serverName, version })
  for (const tool of tools) {
    const { name, description, input: inputSchema } = tool
    server.registerTool(name, { description, inputSchema }, (input, context) => {
      const call = current.serve(context.mcpReq.signal, (turn) => runLent(turn, tool, input))
      return withHeartbeat(context, call)
    })
  }
  return server
}

/** It lives as long as the agent, and each call belongs to the turn in which it comes. */
export async function lend(tools: readonly SharedTool[], current: CurrentTurn): Promise<LentServer> {
  const folder = await makeSocketFolder()
  const [socket, closing] = [socketIn(folder, 'socket'), new AbortController()]
  await serveAt(socket, closing.signal, () => serving(tools, current))
  const toolNames = tools.map(({ name }) => name)
  const named = new RegExp(`^(mcp_+)?${serverName}(_+|: )(${toolNames.join('|')})$`)
  return {
    server: toAcpServer(relayTo(serverName, socket)),
    toolNames,
    folder,
    // Gemini CLI names the tool only in the id.
    isEcho: ({ toolCallId, title }) => named.test(title ?? '') || named.test(toolCallId.split('__')[0]!),
    async close() {
      closing.abort()
      await rm(folder, { recursive: true, force: true })
    },
  }
}
