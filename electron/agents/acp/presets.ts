import type { AgentInfo } from '../../../shared/contract/agents.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import { builtInAgent } from '../../../shared/built-in-agent.ts'
import { findProgram } from '../../system/find-program.ts'

interface Preset {
  readonly name: string
  readonly command: readonly string[]
  readonly npmPackage: string
  /** The mode in which the agent asks before it acts. In any other, Pleach's approvals would never be consulted. */
  readonly askingMode: string | null
}

const presets = new Map<string, Preset>([
  [
    'claude',
    {
      name: 'Claude Code',
      command: ['claude-agent-acp'],
      npmPackage: '@agentclientprotocol/claude-agent-acp',
      askingMode: 'default',
    },
  ],
  [
    'codex',
    { name: 'Codex', command: ['codex-acp'], npmPackage: '@agentclientprotocol/codex-acp', askingMode: 'read-only' },
  ],
  [
    'gemini',
    { name: 'Gemini CLI', command: ['gemini', '--acp'], npmPackage: '@google/gemini-cli', askingMode: 'default' },
  ],
  ['opencode', { name: 'opencode', command: ['opencode', 'acp'], npmPackage: 'opencode-ai', askingMode: null }],
])

/** The program and arguments that start an agent. The settings win over a preset. */
export function acpCommand(settings: Settings, agentId: string): string[] {
  const command = settings.agents[agentId]?.command ?? presets.get(agentId)?.command
  if (command) return [...command]
  throw new PleachError(
    'NotFoundError',
    `There is no agent "${agentId}". Pick one of ${[builtInAgent, ...agentIds(settings)].join(', ')}, or add it under "agents" in the settings.`,
  )
}

export function agentName(agentId: string): string {
  return presets.get(agentId)?.name ?? agentId
}

export function askingMode(agentId: string): string | null {
  return presets.get(agentId)?.askingMode ?? null
}

export function installCommand(agentId: string): string | null {
  const preset = presets.get(agentId)
  return preset ? `npm install -g ${preset.npmPackage}` : null
}

export async function listAgents(settings: Settings, env: Readonly<Record<string, string>>): Promise<AgentInfo[]> {
  const others = agentIds(settings).map(async (id) => {
    const [program = ''] = acpCommand(settings, id)
    const installed = (await findProgram(program, env)) !== null
    return { id, name: agentName(id), installed, installCommand: installCommand(id) }
  })
  return [{ id: builtInAgent, name: 'Pleach', installed: true, installCommand: null }, ...(await Promise.all(others))]
}

function agentIds(settings: Settings): string[] {
  return [...new Set([...presets.keys(), ...Object.keys(settings.agents)])].filter((id) => id !== builtInAgent)
}
