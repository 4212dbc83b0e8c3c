import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { uniq } from 'es-toolkit'
import { splitWords } from '../../../shared/split-words.ts'
import { hostName } from '../../sandbox/host-rules.ts'
import { realOrSame } from '../../system/paths.ts'
import { namesInReach } from '../../system/stats.ts'
import { expandShellPath } from '../../system/user-home.ts'
import { invocationsIn, programName, type Invocation } from '../consent/programs.ts'
import type { ApprovalRequest } from '../turn.ts'
import { fits, namesOf, ruleAgainst } from './deny-paths.ts'
import type { DenyRule, DenyRules } from './types.ts'

const mostMatches = 2000
const namesOnly = /^(echo|printf|cd|pushd|test|\[)$/
const interpreters = /^(node|deno|bun|py|python[\d.]*|perl|ruby|php|[gm]?awk)$/
const changesAll = /^(rm|rmdir|unlink|mv|tee|touch|truncate|shred|chmod|chown|mkdir|dd|patch)$/
const changesLast = /^(cp|ln|install|rsync)$/
const gitOptionWithValue = /^(-c|-C|--git-dir|--work-tree|--namespace)$/

/** The rule against a shell line or a host, whichever agent asks. */
export async function ruleAgainstRequest(deny: DenyRules, request: ApprovalRequest): Promise<DenyRule | undefined> {
  const { kind, tool, title, detail } = request
  if (kind === 'host') {
    const host = hostName(detail).replace(/:\d+$/, '')
    const covers = (pattern: string): boolean => fits(pattern.toLowerCase().replace(/^domain:\s*/, ''), host)
    return deny.rules.find((rule) => rule.tool === 'WebFetch' && rule.pattern !== null && covers(rule.pattern))
  }
  // The question about a secret comes first, and nobody should be asked about a line that will not run.
  const line = kind === 'shell' ? detail : kind === 'secret' && /^(shell|check|bisect)$/.test(tool) ? title : null
  if (line === null || !deny.rules.some((rule) => /^(Bash|Read|Edit)$/.test(rule.tool))) return undefined
  const invocations = await invocationsIn(line)
  const commands = [line.trim(), ...invocations.flatMap(spellingsOf)]
  const { named, changed } = wordsIn(line, invocations, deny.cwd)
  const folders = [deny.cwd]
  for (const { program, args } of invocations)
    if (/^(cd|pushd)$/.test(program))
      folders.push(resolve(folders.at(-1) ?? '', expandShellPath(args.at(-1) ?? '~', deny.home)))
  const pathsOf = (words: readonly string[]): string[] =>
    uniq(words).flatMap((word) =>
      folders.flatMap((folder) => matchesOf(resolve(folder, expandShellPath(word, deny.home)))),
    )
  // A bare `Read` or `Edit` takes tools away, and says nothing of commands.
  const ofPaths = { ...deny, rules: deny.rules.filter(({ pattern }) => pattern !== null) }
  return (
    deny.rules.find((rule) => rule.tool === 'Bash' && commands.some((command) => coversCommand(rule, command))) ??
    ruleAgainst(ofPaths, 'read', pathsOf(named).filter(existsSync).flatMap(aliasesOf)) ??
    ruleAgainst(ofPaths, 'edit', pathsOf(changed).flatMap(aliasesOf))
  )
}

/** `git push *` and the older `git push:*` cover `git push` too. */
function coversCommand({ pattern }: DenyRule, command: string): boolean {
  const written = (pattern ?? '*').replace(/:\*$/, ' *')
  const [program = '', ...args] = splitWords(written)
  const forms = [written, [programName(program), ...args].join(' ')]
  return forms.some((form) => fits(form, command) || fits(form.replace(/ \*$/, ''), command))
}

/** `git -C api push` is a `git push`. */
function spellingsOf({ program, args }: Invocation): string[] {
  const isVerb = (word: string, index: number): boolean =>
    !word.startsWith('-') && !gitOptionWithValue.test(args[index - 1] ?? '')
  const verb = program === 'git' ? Math.max(0, args.findIndex(isVerb)) : 0
  return [args, args.slice(verb)].map((words) => [program, ...words].join(' '))
}

/** The words that may be paths, and those of them that the line would change. */
function wordsIn(
  line: string,
  invocations: readonly Invocation[],
  cwd: string,
): { named: string[]; changed: string[] } {
  const targets = (sign: RegExp): string[] =>
    [...line.matchAll(new RegExp(`${sign.source}[ \\t]*((?:"[^"]*"|'[^']*'|[^\\s;&|<>()"'])+)`, 'g'))].flatMap(
      ([, word = '']) => splitWords(word),
    )
  const [named, changed] = [targets(/(?<!<)</), targets(/>\|?/)]
  for (const { program, args } of invocations) {
    if (namesOnly.test(program)) continue
    const words = args.flatMap((word) => [word, word.replace(/^[^=:@]*[=:@]/, '')])
    named.push(...words, ...(interpreters.test(program) ? args.flatMap((word) => word.split(/["'`]/)) : []))
    const inPlace = /^(sed|perl)$/.test(program) && args.some((word) => /^-[a-zA-Z]*i|^--in-place/.test(word))
    const inGit = program === 'git' && /^(rm|mv|restore)$/.test(args[0] ?? '')
    if (changesAll.test(program) || inPlace || inGit) changed.push(...words)
    else if (changesLast.test(program)) {
      const target = args.at(-1) ?? ''
      const sources = existsSync(`${resolve(cwd, target)}/.`) ? args.slice(0, -1) : []
      changed.push(target, ...sources.map((source) => join(target, basename(source))))
    }
  }
  const isPath = (word: string): boolean => word !== '' && word.length < 1000 && !/^-|\0/.test(word)
  return { named: named.filter(isPath), changed: changed.filter(isPath) }
}

/** What the shell makes of a path with `*` or `?`, or a little more. */
function matchesOf(path: string): string[] {
  if (!/[*?]/.test(path)) return [path]
  const pattern = basename(path).replaceAll('?', '*')
  const isMatch = (name: string): boolean => fits(pattern, name) && name.startsWith('.') === pattern.startsWith('.')
  return matchesOf(dirname(path))
    .flatMap((folder) => namesInReach(folder).flatMap((name) => (isMatch(name) ? join(folder, name) : [])))
    .slice(0, mostMatches)
}

function aliasesOf(path: string): string[] {
  return [path, realOrSame(join(realOrSame(dirname(path)), basename(path)))].flatMap(namesOf)
}
