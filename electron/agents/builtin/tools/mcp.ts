import { hash } from 'node:crypto'
import * as mcp from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { z } from 'zod'
import { messageOf } from '../../../../shared/errors.ts'
import type { NamedText } from '../../../../shared/projects.ts'
import { endMembers, treeOf } from '../../../processes/groups.ts'
import { invocationOf, tailOf } from '../../../processes/launch.ts'
import { version } from '../../../system/version.ts'
import type { Tool } from './tool.ts'
import { readMcpConfig, type McpPlace, type McpServer } from '../../mcp/config.ts'
import { withoutProviderKeys } from '../../providers/key-variables.ts'
import { textOf } from '../../mcp/content.ts'

const connectMs = 30_000
/** Counted from the call's last report of progress. */
const callMs = 10 * 60_000
/** The longest tool name that every provider takes. */
const longestName = 64

export interface Toolbox {
  readonly tools: readonly Tool[]
  /** What the user should know of tools that are missing. */
  readonly problems: readonly string[]
  readonly close: () => Promise<void>
}

/** Connects to a workspace's trusted servers. One that fails is a problem to show, and the turn goes on. */
export async function connectMcp(
  place: McpPlace,
  trusted: readonly NamedText[],
  signal: AbortSignal,
): Promise<Toolbox> {
  const { servers, problems } = await readMcpConfig(place, trusted)
  const boxes = await Promise.all(servers.map((server) => connectServer(server, place, signal)))
  return {
    tools: boxes.flatMap((box) => box.tools),
    problems: [...problems, ...boxes.flatMap((box) => box.problems)],
    async close() {
      // A client ends only the process that it started, which is often a launcher such as `npx` or `sh`.
      const family = await treeOf(process.pid)
      await Promise.all(boxes.map((box) => box.close()))
      await endMembers(family)
    },
  }
}

async function connectServer(server: McpServer, place: McpPlace, signal: AbortSignal): Promise<Toolbox> {
  const client = new mcp.Client({ name: 'pleach', version }, { versionNegotiation: { mode: 'auto' } })
  const close = (): Promise<void> => client.close()
  let lastErrors = (): string => ''
  try {
    const transport = transportOf(server, place)
    if (transport instanceof StdioClientTransport) lastErrors = tailOf(transport.stderr)
    const options = { signal, timeout: connectMs }
    await client.connect(transport, options)
    const { tools } = client.getServerCapabilities()?.tools ? await client.listTools(undefined, options) : { tools: [] }
    return { tools: tools.map((tool) => toTool(client, server.name, tool)), problems: [], close }
  } catch (error) {
    const problem = `MCP server "${server.name}" is left out: ${messageOf(error)}\n${lastErrors()}`
    return { tools: [], problems: [problem.trim()], close }
  }
}

function transportOf(server: McpServer, { root, env }: McpPlace): mcp.Transport {
  if (server.type === 'stdio') {
    // The client starts the program itself, once more to learn its protocol, and both stay in the agent's group.
    const command = [server.command, ...server.args]
    const { program, ...rest } = invocationOf({
      command,
      cwd: server.cwd || root,
      env: { ...withoutProviderKeys(env), ...server.env },
    })
    return new StdioClientTransport({ command: program, ...rest, stderr: 'pipe' })
  }
  const Remote = server.type === 'sse' ? mcp.SSEClientTransport : mcp.StreamableHTTPClientTransport
  return new Remote(new URL(server.url), { requestInit: { headers: server.headers } })
}

function toTool(client: mcp.Client, serverName: string, tool: mcp.Tool): Tool<Record<string, unknown>> {
  return {
    name: toolName(`mcp__${serverName}__${tool.name}`),
    description: tool.description ?? tool.title ?? '',
    input: z.looseObject({}),
    inputSchema: tool.inputSchema,
    title: () => `${serverName}: ${tool.name}`,
    async run(input, call) {
      await call.approve('other', JSON.stringify(input, null, 2))
      // Without a listener the server is not asked for progress.
      const options = { signal: call.signal, timeout: callMs, resetTimeoutOnProgress: true, onprogress: () => {} }
      const { content, structuredContent, isError } = await call.writing([], () =>
        client.callTool({ name: tool.name, arguments: input }, options).catch((cause: unknown) => {
          throw new Error(`MCP server "${serverName}" failed: ${messageOf(cause)}`, { cause })
        }),
      )
      await call.secretWatch.refresh()
      const text = content.length > 0 ? content.map(textOf).join('\n') : (JSON.stringify(structuredContent) ?? '')
      if (isError) throw new Error(text)
      return text
    },
  }
}

/** A name that had to change ends in a hash of the original, so that two tools never share one. */
function toolName(wanted: string): string {
  const safe = wanted.replace(/[^\w-]/g, '_')
  if (safe === wanted && safe.length <= longestName) return safe
  const ending = `_${hash('sha256', wanted).slice(0, 6)}`
  return safe.slice(0, longestName - ending.length) + ending
}
