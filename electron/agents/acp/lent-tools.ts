import { bisect, check } from '../builtin/tools/checks.ts'
import { aboutSandbox } from '../builtin/tools/sandbox-notes.ts'
import { screenshot } from '../builtin/tools/screenshot.ts'
import { shell } from '../builtin/tools/shell.ts'
import { mergeBranches, spawnAgent, SpawnRequest, subAgent } from '../builtin/tools/sub-agents.ts'
import { defineTool, type SharedTool } from '../builtin/tools/tool.ts'
import { isOffered } from '../setup/tool-names.ts'
import type { AcpJob } from '../turn.ts'

// The built-in agent's tools as another agent gets them. It has no system prompt of Pleach's, so they say more.

function saying(tool: SharedTool, more: string): SharedTool {
  return { ...tool, description: `${tool.description}\n\n${more}` }
}

const team = [
  saying(
    // Roles are listed in the system prompt.
    defineTool({ ...spawnAgent, input: SpawnRequest.omit({ role: true }) }),
    'The user sees it in Pleach, and can revert its work. If your calls run one at a time, start several with `background`.',
  ),
  subAgent,
  saying(mergeBranches, 'The merge waits until you end your reply, so make this your last call.'),
]

/** An agent needs its sign-in and the network, so it stays outside the sandbox, and reaches that through `shell`. */
export function lentTools({ canSpawn, rules }: AcpJob, hasShell: boolean): SharedTool[] {
  const powers = [...(canSpawn ? team : []), check, bisect, screenshot].filter(({ name }) => isOffered(rules, name))
  return hasShell ? [saying(shell, aboutSandbox), ...powers] : powers
}
