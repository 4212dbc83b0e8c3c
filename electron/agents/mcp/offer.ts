import { hash } from 'node:crypto'
import { isOffered } from '../setup/tool-names.ts'
import type { TurnSetup } from '../setup/types.ts'
import type { OfferedServer } from './calls.ts'
import type { Catalog } from './connect.ts'

export type Rules = Pick<TurnSetup, 'deny' | 'role'>

/** The longest tool name that every provider takes. */
const longestName = 64
const longestInstructions = 4000

export const plainName = (name: string): string => name.replace(/[^\w-]/g, '_')

/** A name that had to change ends in a hash of the original, so that two tools never share one. */
function toolName(wanted: string): string {
  const safe = plainName(wanted)
  if (safe === wanted && safe.length <= longestName) return safe
  const ending = `_${hash('sha256', wanted).slice(0, 6)}`
  return safe.slice(0, longestName - ending.length) + ending
}

/** A rule may spell a name as its server does, as Claude Code does, or as Pleach does. */
function allows({ deny, role }: Rules, spellings: readonly string[]): boolean {
  return (
    spellings.every((name) => isOffered({ deny, role: null }, name)) &&
    spellings.some((name) => isOffered({ deny, role }, name))
  )
}

/** False for a server of which the rules would leave nothing, and which therefore need not start. */
export function isWanted({ deny, role }: Rules, server: string): boolean {
  const mayBeNamed = role?.tools?.some((name) => name.startsWith('mcp__') || /\*|Mcp/.test(name)) ?? true
  return mayBeNamed && allows({ deny, role: null }, [`mcp__${server}__*`, `mcp__${plainName(server)}__*`])
}

export function offerOf(name: string, catalog: Catalog, rules: Rules): OfferedServer {
  const nameFor = (tool: string): string | null => {
    const wanted = `mcp__${name}__${tool}`
    return allows(rules, [wanted, plainName(wanted), toolName(wanted)]) ? toolName(wanted) : null
  }
  const tools = catalog.tools.flatMap(({ name: ownName, description, title, inputSchema, annotations }) => {
    const offered = nameFor(ownName)
    const onlyReads = annotations?.readOnlyHint === true
    return offered ? { name: offered, ownName, description: description ?? title ?? '', inputSchema, onlyReads } : []
  })
  const isTaken = catalog.tools.some((tool) => tool.name === 'read_resource')
  const resourceTool = catalog.hasResources ? nameFor(isTaken ? 'mcp__read_resource' : 'read_resource') : null
  const instructions = tools.length > 0 || resourceTool ? catalog.instructions.slice(0, longestInstructions) : ''
  return { name, instructions: instructions.toWellFormed(), tools, resourceTool }
}
