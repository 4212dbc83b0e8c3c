import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { attempt } from 'es-toolkit'
import { realOrSame } from '../../system/paths.ts'
import { statsBehind } from '../../system/stats.ts'
import { expandHome } from '../../system/user-home.ts'
import { secretMask } from '../secrets.ts'
import { Denied, namesOf, refusalBy, ruleAgainst } from '../setup/deny-paths.ts'
import type { DenyRules } from '../setup/types.ts'

const pathKey = /path|file|folder|dir|dest|source|target|uri/i

function textsIn(value: unknown, key = ''): [key: string, text: string][] {
  if (typeof value === 'string') return [[key, value]]
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([name, each]) => textsIn(each, Array.isArray(value) ? key : name))
}

/** Throws for a call that names a path which a rule denies, or that would write a mask where a key was. */
export function guardCall(deny: DenyRules, input: unknown, { onlyReads }: { onlyReads: boolean }): void {
  const texts = textsIn(input)
  if (texts.some(([, text]) => text.includes(secretMask)))
    throw new Error(`Not run, since ${secretMask} is not the real value, and would replace it. Leave that part out.`)
  if (deny.rules.every(({ pattern }) => pattern === null)) return
  const paths = texts.flatMap(([key, text]) => {
    if (!/^[^\0\n]{1,1000}$/.test(text)) return []
    const path = resolve(deny.root, attempt(() => fileURLToPath(text))[1] ?? expandHome(text, deny.home))
    return pathKey.test(key) || statsBehind(path) ? [path, realOrSame(path)].flatMap(namesOf) : []
  })
  // A bare `Read` or `Edit` takes the agent's own tools away, and says nothing of a server's.
  const ofPaths = { ...deny, rules: deny.rules.filter(({ pattern }) => pattern !== null) }
  const rule = ruleAgainst(ofPaths, onlyReads ? 'read' : 'edit', paths)
  if (rule) throw new Denied(refusalBy(rule))
}
