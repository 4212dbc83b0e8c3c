import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { attempt, isPlainObject, toMerged } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import type { Variables } from '../../system/environment.ts'
import type { Turn } from '../protocol.ts'
import type { AcpJob } from '../turn.ts'
import { serverName, type LentServer } from './lent-server.ts'

// Each preset is told to call the lent tools without asking, since those ask for themselves, and to drop its own shell
// where it is lent one. No request for permission is answered as sandboxed, so with a version that ignores this, it asks.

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

export async function adapt({ job, env, mcp }: Turn<AcpJob>, lent: LentServer): Promise<Adaptation> {
  const hasShell = lent.toolNames.includes('shell')
  const plain = { hasShell, args: [], env: {}, servers: [lent.server] }
  if (job.agent.id === 'opencode' && job.mustAsk) return { ...plain, env: opencode(env, job.mode, lent, hasShell, mcp) }
  if (job.agent.id === 'claude') return { ...plain, servers: [], meta: claude(lent, hasShell, mcp?.withheld ?? []) }
  if (job.agent.id === 'codex') return { ...plain, servers: [], env: codex(env, lent, hasShell) }
  if (job.agent.id === 'gemini') return { ...plain, args: await gemini(lent, hasShell) }
  return plain
}

function claude(lent: LentServer, hasShell: boolean, withheld: readonly string[]): Adaptation['meta'] {
  const options = {
    mcpServers: { [serverName]: { ...programOf(lent), alwaysLoad: true, timeout: daySeconds * 1000 } },
    allowedTools: lent.toolNames.map((name) => `mcp__${serverName}__${name}`),
    // It would call its model after each turn, to guess a prompt that Pleach does not show.
    promptSuggestions: false,
    disallowedTools: hasShell ? ['Bash', 'PowerShell', 'Monitor'] : [],
    // It reads `.mcp.json` too, and with nobody at a terminal it asks for no trust.
    settings: { disabledMcpjsonServers: withheld },
  }
  return { claudeCode: { options } }
}

function codex(env: Variables, lent: LentServer, hasShell: boolean): Variables {
  const server = {
    ...programOf(lent),
    required: true,
    // Newer models would have to search for it.
    omit_tools_from: ['deferred'],
    tool_timeout_sec: daySeconds,
    default_tools_approval_mode: 'approve',
  }
  const features = hasShell && { features: { shell_tool: false } }
  return withSettings(env, 'CODEX_CONFIG', { ...features, mcp_servers: { [serverName]: server } })
}

async function gemini({ folder, toolNames }: LentServer, hasShell: boolean): Promise<string[]> {
  const file = join(folder, 'policy.toml')
  const rules = [
    ...(hasShell ? ['toolName = "run_shell_command"\ndecision = "deny"'] : []),
    ...toolNames.map((name) => `mcpName = "${serverName}"\ntoolName = "${name}"\ndecision = "allow"`),
  ]
  await writeFile(file, rules.map((rule) => `[[rule]]\n${rule}\npriority = 900\n`).join('\n'))
  // `--policy` would take the place of the user's own.
  return ['--admin-policy', file]
}

/** Left to itself, it asks about nothing in the workspace. */
function opencode(
  env: Variables,
  mode: string | null,
  lent: LentServer,
  hasShell: boolean,
  mcp: Turn<AcpJob>['mcp'],
): Variables {
  return withSettings(env, 'OPENCODE_PERMISSION', {
    bash: hasShell ? 'deny' : 'ask',
    webfetch: 'ask',
    ...Object.fromEntries(mcp?.lent.map(({ name }) => [`${name}_*`, 'ask']) ?? []),
    // It would win over that mode's refusal to edit.
    ...(mode !== 'plan' && { edit: 'ask' }),
    ...Object.fromEntries(lent.toolNames.map((name) => [`${serverName}_${name}`, 'allow'])),
  })
}

function programOf({ server: { command, args, env } }: LentServer): object {
  return { command, args, env: Object.fromEntries(env.map(({ name, value }) => [name, value])) }
}

function withSettings(env: Variables, name: string, settings: object): Variables {
  const [, own] = attempt((): unknown => JSON.parse(env[name] || '{}'))
  if (!isPlainObject(own)) throw new PleachError('AgentError', `${name} is not a JSON object. Correct it, or unset it.`)
  return { [name]: JSON.stringify(toMerged(own, settings)) }
}

/** Claude Code reports its cost only as a turn ends, so it is asked to keep to the cap itself. */
export function withBudget(meta: Adaptation['meta'], { agent, budget }: AcpJob): Adaptation['meta'] {
  if (agent.id !== 'claude' || !budget) return meta
  return toMerged(meta ?? {}, { claudeCode: { options: { maxBudgetUsd: budget.left } } })
}
