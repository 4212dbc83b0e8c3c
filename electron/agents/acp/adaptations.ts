import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { attempt, isPlainObject, toMerged } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import type { Variables } from '../../system/environment.ts'
import type { Turn } from '../protocol.ts'
import type { AcpJob } from '../turn.ts'
import { serverName, type LentShell } from './shell-server.ts'

// Each preset is told to drop its own shell, and to use Pleach's without asking. No request for permission is ever
// answered as sandboxed, so with a version that ignores this, its own shell asks.

/** What is added to an agent's start, and to the request for its session. */
export interface Adaptation {
  readonly hasShell: boolean
  readonly args: readonly string[]
  readonly env: Variables
  readonly servers: readonly acp.McpServer[]
  readonly meta?: Record<string, unknown>
}

/** Pleach limits a command itself, and a person may take any time over an approval. */
const daySeconds = 24 * 60 * 60

export async function adapt({ job, env }: Turn<AcpJob>, shell: LentShell | null): Promise<Adaptation> {
  const plain = { hasShell: shell !== null, args: [], env: {}, servers: shell ? [shell.server] : [] }
  if (job.agent.id === 'opencode' && job.mustAsk) return { ...plain, env: opencode(env, job.mode, shell !== null) }
  if (!shell) return plain
  if (job.agent.id === 'claude') return { ...plain, servers: [], meta: claude(shell) }
  if (job.agent.id === 'codex') return { ...plain, servers: [], env: codex(env, shell) }
  if (job.agent.id === 'gemini') return { ...plain, args: await gemini(shell) }
  return plain
}

function claude(shell: LentShell): Adaptation['meta'] {
  const options = {
    mcpServers: { [serverName]: { ...programOf(shell), alwaysLoad: true, timeout: daySeconds * 1000 } },
    allowedTools: [`mcp__${serverName}__shell`],
    disallowedTools: ['Bash', 'PowerShell', 'Monitor'],
  }
  return { claudeCode: { options } }
}

function codex(env: Variables, shell: LentShell): Variables {
  const server = {
    ...programOf(shell),
    required: true,
    // Newer models would have to search for it.
    omit_tools_from: ['deferred'],
    tool_timeout_sec: daySeconds,
    default_tools_approval_mode: 'approve',
  }
  return withSettings(env, 'CODEX_CONFIG', { features: { shell_tool: false }, mcp_servers: { [serverName]: server } })
}

async function gemini({ folder }: LentShell): Promise<string[]> {
  const file = join(folder, 'policy.toml')
  const rules = [
    'toolName = "run_shell_command"\ndecision = "deny"',
    `mcpName = "${serverName}"\ntoolName = "shell"\ndecision = "allow"`,
  ]
  await writeFile(file, rules.map((rule) => `[[rule]]\n${rule}\npriority = 900\n`).join('\n'))
  // `--policy` would take the place of the user's own.
  return ['--admin-policy', file]
}

/** Left to itself, it asks about nothing in the workspace. */
function opencode(env: Variables, mode: string | null, hasShell: boolean): Variables {
  return withSettings(env, 'OPENCODE_PERMISSION', {
    bash: hasShell ? 'deny' : 'ask',
    webfetch: 'ask',
    // It would win over that mode's refusal to edit.
    ...(mode !== 'plan' && { edit: 'ask' }),
    ...(hasShell && { [`${serverName}_shell`]: 'allow' }),
  })
}

function programOf({ server: { command, args, env } }: LentShell): object {
  return { command, args, env: Object.fromEntries(env.map(({ name, value }) => [name, value])) }
}

function withSettings(env: Variables, name: string, settings: object): Variables {
  const [, own] = attempt((): unknown => JSON.parse(env[name] || '{}'))
  if (!isPlainObject(own)) throw new PleachError('AgentError', `${name} is not a JSON object. Correct it, or unset it.`)
  return { [name]: JSON.stringify(toMerged(own, settings)) }
}
