import { createHash } from 'node:crypto'
import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type CallToolResult,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { messageOf } from '../../../shared/errors.ts'
import { version } from '../../system/version.ts'
import { endMembers, endRestOfOwnGroup, treeOf } from '../../processes/groups.ts'
import { invocationOf, tailOf } from '../../processes/launch.ts'
import { readMcpConfig, type McpPlace, type McpServer } from './config.ts'

const connectMs = 30_000
/** Counted from the call's last report of progress. */
const callMs = 10 * 60_000
/** The longest tool name that every provider takes. */
const longestName = 64

export interface McpTool {
  /** `mcp__server__tool` */
  readonly name: string
  readonly description: string
  readonly inputSchema: Tool['inputSchema']
  /** Throws the tool's own error too. */
  call(input: unknown, signal: AbortSignal): Promise<string>
}

export interface McpConnection {
  readonly tools: McpTool[]
  readonly problems: string[]
  close(): Promise<void>
}

/** Connects to the servers of a trusted workspace. One that fails is a problem to show, and the turn goes on. */
export async function connectMcp(place: McpPlace, signal: AbortSignal): Promise<McpConnection> {
  const { servers, problems } = await readMcpConfig(place)
  const connections = await Promise.all(servers.map((server) => connectServer(server, place, signal)))
  return {
    tools: connections.flatMap(({ tools }) => tools),
    problems: [...problems, ...connections.flatMap((connection) => connection.problems)],
    async close() {
      await Promise.all(connections.map((connection) => connection.close()))
      // The children of the copy that told its protocol are orphans by now.
      await endRestOfOwnGroup()
    },
  }
}

async function connectServer(server: McpServer, place: McpPlace, signal: AbortSignal): Promise<McpConnection> {
  const client = new Client({ name: 'pleach', version }, { versionNegotiation: { mode: 'auto' } })
  const close = (): Promise<void> => disconnect(client)
  let lastErrors = (): string => ''
  try {
    const transport = transportOf(server, place)
    if (transport instanceof StdioClientTransport) lastErrors = tailOf(transport.stderr)
    const options = { signal, timeout: connectMs }
    await client.connect(transport, options)
    const { tools } = client.getServerCapabilities()?.tools ? await client.listTools(undefined, options) : { tools: [] }
    return { tools: tools.map((tool) => toMcpTool(client, server.name, tool)), problems: [], close }
  } catch (error) {
    await close()
    const problem = `MCP server "${server.name}" is left out: ${messageOf(error)}\n${lastErrors()}`
    return { tools: [], problems: [problem.trim()], close }
  }
}

/** The client ends only the process that it started, which is often a launcher such as `npx` or `sh`. */
async function disconnect(client: Client): Promise<void> {
  const pid = client.transport instanceof StdioClientTransport ? client.transport.pid : null
  const family = pid === null ? null : await treeOf(pid)
  await client.close()
  if (family) await endMembers(family)
}

function transportOf(server: McpServer, { root, env }: McpPlace): Transport {
  if (server.type === 'stdio') {
    // The client starts the program itself, once more to learn its protocol, and both stay in the agent's group.
    const command = [server.command, ...server.args]
    const { program, ...rest } = invocationOf({ command, cwd: root, env: { ...env, ...server.env } })
    return new StdioClientTransport({ command: program, ...rest, stderr: 'pipe' })
  }
  const Remote = server.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
  return new Remote(new URL(server.url), { requestInit: { headers: server.headers } })
}

function toMcpTool(client: Client, serverName: string, tool: Tool): McpTool {
  return {
    name: toolName(`mcp__${serverName}__${tool.name}`),
    description: tool.description ?? tool.title ?? '',
    inputSchema: tool.inputSchema,
    async call(input, signal) {
      // Without a listener the server is not asked for progress.
      const options = { signal, timeout: callMs, resetTimeoutOnProgress: true, onprogress: () => {} }
      const request = { name: tool.name, arguments: input as Record<string, unknown> }
      const result = await client.callTool(request, options).catch((cause: unknown) => {
        throw new Error(`MCP server "${serverName}" failed: ${messageOf(cause)}`, { cause })
      })
      if (result.isError) throw new Error(textOf(result))
      return textOf(result)
    },
  }
}

/** A name that had to change ends in a hash of the original, so that two tools never share one. */
function toolName(wanted: string): string {
  const safe = wanted.replace(/[^\w-]/g, '_')
  if (safe === wanted && safe.length <= longestName) return safe
  const hash = createHash('sha256').update(wanted).digest('hex').slice(0, 6)
  return `${safe.slice(0, longestName - hash.length - 1)}_${hash}`
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent !== undefined) return JSON.stringify(structuredContent)
  const pieces = content.map((block) => {
    if (block.type === 'text') return block.text
    if (block.type === 'resource_link') return block.uri
    if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
    return `[${block.mimeType} content, which Pleach does not pass on]`
  })
  return pieces.join('\n')
}
