import type * as acp from '@agentclientprotocol/sdk'
import type { NamedText } from '../../../shared/projects.ts'
import { findProgram } from '../../system/find-program.ts'
import { readMcpConfig, type McpPlace } from '../mcp/config.ts'
import { withoutProviderKeys } from '../providers/key-variables.ts'

/** The project's MCP servers as an agent is to be told of them, and why any was left out. */
export async function mcpServersFor(
  place: McpPlace,
  trusted: readonly NamedText[],
  capabilities: acp.McpCapabilities | undefined,
): Promise<{ servers: acp.McpServer[]; problems: string[] }> {
  const { servers: configured, problems } = await readMcpConfig(place, trusted)
  // The agent needs its key, and may hand all its variables on.
  const kept = withoutProviderKeys(place.env)
  const blanked = Object.fromEntries(Object.keys(place.env).flatMap((name) => (name in kept ? [] : [[name, '']])))
  const servers: acp.McpServer[] = []
  for (const server of configured) {
    const { name } = server
    if (server.type === 'stdio') {
      // The protocol wants an absolute path.
      const command = await findProgram(server.command, place.env, server.cwd || place.root)
      if (command === null) problems.push(`MCP server "${name}" is left out: "${server.command}" was not found.`)
      else if (server.cwd && process.platform === 'win32')
        problems.push(`MCP server "${name}" is left out: another agent cannot be told of its "cwd".`)
      else
        servers.push({
          name,
          ...startIn(server.cwd, command, server.args),
          env: toPairs({ ...blanked, ...server.env }),
        })
    } else if (capabilities?.[server.type]) {
      servers.push({ name, type: server.type, url: server.url, headers: toPairs(server.headers) })
    } else {
      problems.push(`MCP server "${name}" is left out: this agent cannot use ${server.type} servers.`)
    }
  }
  return { servers, problems }
}

/** The protocol has no working folder for a server. */
function startIn(cwd: string | null | undefined, command: string, args: string[]): { command: string; args: string[] } {
  return cwd ? { command: '/bin/sh', args: ['-c', 'cd "$0" && exec "$@"', cwd, command, ...args] } : { command, args }
}

function toPairs(record: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(record).map(([name, value]) => ({ name, value }))
}
