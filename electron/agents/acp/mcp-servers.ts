import type * as acp from '@agentclientprotocol/sdk'
import type { Relay } from '../mcp/calls.ts'
import type { TurnRequest } from '../turn.ts'

/** The workspace's MCP servers as an agent is to be told of them. */
export function mcpServersFor({ mcp }: Pick<TurnRequest, 'mcp'>): acp.McpServer[] {
  return (mcp?.lent ?? []).map(toAcpServer)
}

export function toAcpServer({ name, command, args, env }: Relay): acp.McpServerStdio {
  const variables = Object.entries(env).map(([variable, value]) => ({ name: variable, value }))
  return { name, command, args: [...args], env: variables }
}
