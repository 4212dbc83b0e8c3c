import type * as acp from '@agentclientprotocol/sdk'
import type { TurnRequest } from '../turn.ts'

/** The workspace's MCP servers as an agent is to be told of them. */
export function mcpServersFor({ mcp }: Pick<TurnRequest, 'mcp'>): acp.McpServer[] {
  return (mcp?.lent ?? []).map(({ name, command, args, env }) => ({
    name,
    command,
    args: [...args],
    env: Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
  }))
}
