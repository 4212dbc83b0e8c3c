import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'

export interface OfferedTool {
  /** As the model calls it, and as its server does. */
  readonly name: string
  readonly ownName: string
  readonly description: string
  readonly inputSchema: object
  /** By its server's word. */
  readonly onlyReads: boolean
}

/** A running server, with what the deny rules and the agent's definition leave of it. */
export interface OfferedServer {
  readonly name: string
  readonly instructions: string
  readonly tools: readonly OfferedTool[]
  /** The name of the tool that reads its resources. */
  readonly resourceTool: string | null
}

/** A program that another agent starts as if it were the server, and that leads to the workspace's. */
export interface Relay {
  readonly name: string
  readonly command: string
  readonly args: readonly string[]
  readonly env: Readonly<Record<string, string>>
}

export interface McpOffer {
  /** For the built-in agent. */
  readonly servers: readonly OfferedServer[]
  /** For another. They stay the same from turn to turn. */
  readonly lent: readonly Relay[]
  /** The names in `.mcp.json` that another agent is not lent, and must not start for itself. */
  readonly withheld: readonly string[]
  /** What the user has not yet heard on this branch of servers that are missing. */
  readonly problems: readonly string[]
}

/** What the built-in agent asks of its workspace's MCP servers. */
export interface McpCalls {
  /** Only inside that call's write. */
  callMcpTool(callId: string, server: string, tool: string, input: Record<string, unknown>): Promise<CallToolResult>
  /** Without a URI, a list of them. */
  readMcpResource(server: string, uri: string | undefined): Promise<ContentBlock[]>
}
