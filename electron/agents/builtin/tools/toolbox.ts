import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Toolbox } from './mcp.ts'
import type { Turn } from '../../protocol.ts'
import { isOffered } from '../../setup/tool-names.ts'
import type { ModelJob } from '../../turn.ts'
import { applyPatch } from './apply-patch.ts'
import { askUser, proposePlan } from './ask-user.ts'
import { bisect, check } from './checks.ts'
import { edit } from './edit.ts'
import { webFetch } from './fetch.ts'
import { lookup } from './lookup.ts'
import { read } from './read.ts'
import { screenshot } from './screenshot.ts'
import { glob, grep } from './search.ts'
import { shell } from './shell.ts'
import { mergeBranches, spawnAgent, subAgent } from './sub-agents.ts'
import { todo } from './todo.ts'
import type { Tool } from './tool.ts'
import { write } from './write.ts'

const writing = new Set([write, edit, applyPatch, mergeBranches])

/** The built-in tools, and those of a trusted project's MCP servers. */
export async function openToolbox({ job, root, env, signal, setup }: Turn<ModelJob>): Promise<Toolbox> {
  const offered = [
    read,
    write,
    edit,
    applyPatch,
    glob,
    grep,
    lookup,
    shell,
    check,
    bisect,
    screenshot,
    webFetch,
    ...(job.canSpawn ? [spawnAgent, subAgent, mergeBranches] : []),
    // A sub-agent's questions belong in its report.
    ...(job.audience === 'model' ? [] : [todo, askUser]),
    ...(job.planning && job.audience === 'user' ? [proposePlan] : []),
  ]
  const isLeft = (tool: Tool): boolean => !setup || tool === proposePlan || isOffered(setup, tool.name)
  const tools = offered.filter((tool) => isLeft(tool) && !(job.planning && writing.has(tool)))
  // Nothing shows what a server's tools write, or the server itself as it starts.
  if (job.planning) return { tools, problems: [], close: async () => {} }
  // Most projects have no servers, and then the MCP client need not be loaded.
  if (!job.trusted || !existsSync(join(root, '.mcp.json'))) return { tools, problems: [], close: async () => {} }
  const { connectMcp } = await import('./mcp.ts')
  const served = await connectMcp({ root, env }, job.trusted, signal)
  return { ...served, tools: [...tools, ...served.tools.filter(isLeft)] }
}
