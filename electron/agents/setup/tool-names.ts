import type { Role } from '../../db/branches.ts'
import { fits } from './deny-paths.ts'
import type { TurnSetup } from './types.ts'

const team = ['spawn_agent', 'sub_agent', 'merge_branches']

/** The built-in tools that do what each of Claude Code's does. */
const counterparts = new Map([
  ['Bash', ['shell', 'check', 'bisect']],
  ['Read', ['read', 'lookup']],
  ['Edit', ['edit', 'apply_patch']],
  ['Write', ['write']],
  ['Glob', ['glob']],
  ['Grep', ['grep']],
  ['LSP', ['lookup']],
  ['WebFetch', ['web_fetch']],
  ['Agent', team],
  ['TodoWrite', ['todo']],
  ['AskUserQuestion', ['ask_user']],
  ['ReadMcpResourceTool', ['mcp__*__read_resource']],
])
const olderNames = new Map([
  ['Task', 'Agent'],
  ['MultiEdit', 'Edit'],
])
/** To forbid a tool is to forbid the others that could do its work. */
const standIns = new Map([
  ['Read', ['grep']],
  ['Edit', ['write', 'merge_branches']],
  ['Write', ['apply_patch']],
])

/** `Tool` or `Tool(pattern)`. Null for any other text. */
export function parseToolRule(text: string): { tool: string; pattern: string | null } | null {
  const [, name, inner] = /^([\w*.-]+)\s*(?:\((\P{Cc}*)\))?$/u.exec(text.trim()) ?? []
  if (!name) return null
  const pattern = inner === undefined || /^\s*\*?\s*$/.test(inner) ? null : inner.trim()
  const tool = pattern !== null && /^(Write|NotebookEdit)$/.test(name) ? 'Edit' : (olderNames.get(name) ?? name)
  return { tool, pattern }
}

export function isKnownTool(name: string): boolean {
  return counterparts.has(name) || name === 'Skill' || name.startsWith('mcp__') || name.includes('*')
}

/** Whether an entry of a definition's `tools` gives it any. Those may be Pleach's own names too. */
export function givesTool(entry: string): boolean {
  const name = parseToolRule(entry)?.tool ?? ''
  return isKnownTool(name) || ['screenshot', ...counterparts.values()].flat().includes(name)
}

/** Whether `name`, which is Claude Code's or Pleach's own, means the tool. `mcp__server` means all of that server's. */
function means(name: string, tool: string): boolean {
  const patterns = name.startsWith('mcp__') ? [name, `${name}__*`] : (counterparts.get(name) ?? [name])
  return patterns.some((pattern) => fits(pattern, tool))
}

/** Whether the deny rules and the agent's own definition leave it the tool. */
export function isOffered({ deny, role }: Pick<TurnSetup, 'deny' | 'role'>, tool: string): boolean {
  const isForbidden = deny.rules.some(
    (rule) => rule.pattern === null && (means(rule.tool, tool) || standIns.get(rule.tool)?.includes(tool)),
  )
  return !isForbidden && isListed(role?.tools ?? null, tool)
}

function isListed(tools: Role['tools'], tool: string): boolean {
  return tools?.some((entry) => means(parseToolRule(entry)?.tool ?? '', tool)) ?? true
}

/** The role of a sub-agent whose lead has one, so that no agent gets past its definition by handing the work on. */
export function withinLimitsOf(lead: Role, own: Role = { ...lead, instructions: '', model: null }): Role {
  const named = [...(own.tools ?? []), ...(lead.tools ?? [])].map((entry) => parseToolRule(entry)?.tool ?? '')
  const shared = named
    .flatMap((name) => counterparts.get(name) ?? name)
    .filter((tool) => isListed(lead.tools, tool) && isListed(own.tools, tool))
  const tools = lead.tools && own.tools ? shared : (lead.tools ?? own.tools)
  return { ...own, tools, withheld: [...new Set([...lead.withheld, ...own.withheld])] }
}
