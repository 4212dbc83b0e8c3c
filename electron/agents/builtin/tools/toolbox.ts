import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { ModelJob, TurnRequest } from '../../turn.ts'
import { applyPatch } from './apply-patch.ts'
import { edit } from './edit.ts'
import { read } from './read.ts'
import { glob, grep } from './search.ts'
import { shell } from './shell.ts'
import { mergeBranches, spawnAgent } from './sub-agents.ts'
import type { Tool } from './tool.ts'
import { write } from './write.ts'

export interface Toolbox {
  readonly tools: readonly Tool[]
  /** What the user should know of tools that are missing. */
  readonly problems: readonly string[]
  close(): Promise<void>
}

/** The built-in tools, and those of a trusted project's MCP servers. */
export async function openToolbox({ root, env }: TurnRequest, job: ModelJob, signal: AbortSignal): Promise<Toolbox> {
  const subAgents = job.canSpawn ? [spawnAgent, mergeBranches] : []
  const builtIn = [read, write, edit, applyPatch, glob, grep, shell, ...subAgents]
  // Most projects have no servers, and then the MCP client need not be loaded.
  if (!job.trusted || !existsSync(join(root, '.mcp.json')))
    return { tools: builtIn, problems: [], close: async () => {} }

  const { connectMcp } = await import('../../mcp/connect.ts')
  const mcp = await connectMcp({ root, env }, signal)
  const served = mcp.tools.map((tool): Tool => ({
    ...tool,
    parallel: false,
    title: () => tool.name.replace(/^mcp__/, '').replace('__', ': '),
    async run(input, call) {
      await call.approve('other', JSON.stringify(input, null, 2))
      return call.writing([], () => tool.call(input, call.signal))
    },
  }))
  return { tools: [...builtIn, ...served], problems: mcp.problems, close: () => mcp.close() }
}
