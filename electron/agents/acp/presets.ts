import { builtInAgent } from '../../../shared/built-in-agent.ts'
import type { AgentInfo } from '../../../shared/contract/agents.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import type { Variables } from '../../system/environment.ts'
import { findProgram } from '../../system/find-program.ts'
import type { AcpAgent } from '../turn.ts'

const presets = [
  preset('claude', 'Claude Code', ['claude-agent-acp'], '@agentclientprotocol/claude-agent-acp', 'default'),
  preset('codex', 'Codex', ['codex-acp'], '@agentclientprotocol/codex-acp', 'read-only'),
  preset('gemini', 'Gemini CLI', ['gemini', '--acp'], '@google/gemini-cli', 'default'),
  preset('opencode', 'opencode', ['opencode', 'acp'], 'opencode-ai', null),
]

function preset(id: string, name: string, command: string[], npmPackage: string, askingMode: string | null): AcpAgent {
  return { id, name, command, installCommand: `npm install -g ${npmPackage}`, askingMode }
}

/** A command in the settings wins over a preset's. */
function acpAgents(settings: Settings): AcpAgent[] {
  const agents = new Map(presets.map((agent) => [agent.id, agent]))
  for (const [id, { command }] of Object.entries(settings.agents)) {
    if (id !== builtInAgent)
      agents.set(id, { id, name: id, installCommand: null, askingMode: null, ...agents.get(id), command })
  }
  return [...agents.values()]
}

export function acpAgent(settings: Settings, id: string): AcpAgent {
  const agents = acpAgents(settings)
  const agent = agents.find((each) => each.id === id)
  if (agent) return agent
  const ids = [builtInAgent, ...agents.map((each) => each.id)].join(', ')
  const way = `Pick one of ${ids}, or add it under "agents" in the settings.`
  throw new PleachError('NotFoundError', `There is no agent "${id}". ${way}`)
}

export async function listAgents(settings: Settings, env: Variables): Promise<AgentInfo[]> {
  const others = acpAgents(settings).map(async ({ id, name, command: [program = ''], installCommand }) => {
    return { id, name, installed: (await findProgram(program, env)) !== null, installCommand }
  })
  return [{ id: builtInAgent, name: 'Pleach', installed: true, installCommand: null }, ...(await Promise.all(others))]
}
