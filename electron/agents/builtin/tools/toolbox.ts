import type { Turn } from '../../protocol.ts'
import { isOffered } from '../../setup/tool-names.ts'
import type { ModelJob } from '../../turn.ts'
import { applyPatch } from './apply-patch.ts'
import { askUser, proposePlan } from './ask-user.ts'
import { bisect, check } from './checks.ts'
import { edit } from './edit.ts'
import { webFetch } from './fetch.ts'
import { lookup } from './lookup.ts'
import { toolsOf } from './mcp.ts'
import { read } from './read.ts'
import { screenshot } from './screenshot.ts'
import { glob, grep } from './search.ts'
import { shell } from './shell.ts'
import { mergeBranches, spawnAgent, subAgent } from './sub-agents.ts'
import { todo } from './todo.ts'
import type { Tool } from './tool.ts'
import { write } from './write.ts'

const writing = new Set([write, edit, applyPatch, mergeBranches])

/** The built-in tools, and those of the workspace's MCP servers. */
export function toolsFor({ job, setup, mcp }: Turn<ModelJob>): Tool[] {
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
  return [...tools, ...(mcp?.servers.flatMap(toolsOf) ?? [])]
}
