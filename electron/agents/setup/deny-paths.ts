import { join, parse, relative, sep } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { statsBehind } from '../../system/stats.ts'
import type { DenyRule, DenyRules } from './types.ts'

/** A refusal by the user, the mode or a rule, and no failure. */
export class Denied extends Error {}

export function describeRule({ tool, pattern, file }: DenyRule): string {
  return `the deny rule ${tool}${pattern === null ? '' : `(${pattern})`} in ${file}`
}

export function refusalBy(rule: DenyRule): string {
  return `Refused by ${describeRule(rule)}. Do not try it another way.`
}

/** Whether `text` is `pattern`, in which `*` stands for anything. It never backtracks, whatever a project's rule is. */
export function fits(pattern: string, text: string): boolean {
  const [head = '', ...rest] = pattern.split('*')
  const tail = rest.pop()
  if (tail === undefined) return text === head
  let end = text.startsWith(head) ? head.length : Infinity
  for (const piece of rest) end = text.includes(piece, end) ? text.indexOf(piece, end) + piece.length : Infinity
  return end <= text.length - tail.length && text.endsWith(tail)
}

/** The rule against a skill or a sub-agent. */
export function ruleAgainstName({ rules }: DenyRules, tool: 'Skill' | 'Agent', name: string): DenyRule | undefined {
  return rules.find((rule) => rule.tool === tool && fits(rule.pattern?.replace(/[ :]\*$/, '') ?? '*', name))
}

/** The rule against one of these absolute paths. What may not be read may not be edited, since an edit shows it. */
export function ruleAgainst(deny: DenyRules, use: 'read' | 'edit', paths: readonly string[]): DenyRule | undefined {
  const rules = deny.rules.filter(({ tool }) => tool === 'Read' || (use === 'edit' && tool === 'Edit'))
  if (rules.length === 0) return undefined
  // A rule that names a file of the checkout holds for its copy in a worktree, and the other way round.
  const folders = [deny.root, ...deny.origins]
  const names = paths.flatMap((path) => {
    const holder = folders.find((folder) => isWithin(folder, path))
    return holder ? folders.map((folder) => join(folder, relative(holder, path))) : path
  })
  return rules.find((rule) => names.some((name) => matcherOf(deny, rule)(name)))
}

/** A folder stands for any file in it too, so that `secrets/**` holds against a search of `secrets`. */
export function namesOf(path: string): string[] {
  return statsBehind(path)?.isDirectory() ? [path, join(path, '\u{fffd}')] : [path]
}

const matchers = new WeakMap<DenyRule, (path: string) => boolean>()

function matcherOf(deny: DenyRules, rule: DenyRule): (path: string) => boolean {
  const known = matchers.get(rule)
  if (known) return known
  const scopes = scopesOf(deny, rule).map(([folder, pattern]): [string, Ignore] => [
    folder,
    ignore({ allowRelativePaths: true }).add(pattern.replace(/^[#!]/, '\\$&')),
  ])
  const matcher = (path: string): boolean =>
    scopes.some(
      ([folder, pattern]) =>
        path !== folder && isWithin(folder, path) && pattern.ignores(relative(folder, path).replaceAll(sep, '/')),
    )
  matchers.set(rule, matcher)
  return matcher
}

/** The folders from which a rule counts, each with a pattern as in .gitignore. */
function scopesOf({ root, cwd, home }: DenyRules, { pattern, anchor }: DenyRule): [folder: string, pattern: string][] {
  const top = parse(root).root
  if (pattern === null) return [[top, '*']]
  // The folders before the first wildcard may be reached through a link.
  const from = (folder: string, rest: string): [string, string][] => {
    const [, fixed = '', wild = ''] = /^([^*?[\\]*)(\/.+)$/.exec(rest) ?? ['', '', rest]
    return [join(folder, fixed), realOrSame(join(folder, fixed))].map((each) => [each, wild])
  }
  if (pattern.startsWith('//')) return from(top, pattern.slice(1))
  if (pattern.startsWith('~/')) return from(home, pattern.slice(1))
  // People also write one slash for an absolute path, and a deny rule is better taken too widely.
  if (pattern.startsWith('/')) return [anchor, root, top].flatMap((folder) => from(folder, pattern))
  return [root, cwd].flatMap((folder) =>
    /^\.\.?\//.test(pattern) ? from(folder, `/${pattern}`) : [[folder, pattern] as [string, string]],
  )
}
