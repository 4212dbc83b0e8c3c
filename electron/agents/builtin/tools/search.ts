import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, join, relative, resolve, sep } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import picomatch from 'picomatch'
import { z } from 'zod'
import { IgnoreRules } from '../../../system/ignore-rules.ts'
import { isWithin } from '../../../system/paths.ts'
import { statsBehind } from '../../../system/stats.ts'
import { isEnvFile } from '../../consent/env-files.ts'
import { maskSecrets } from '../../secrets.ts'
import { excerpt } from './lines.ts'
import { isUnreadable, readablePath, workspacePath } from './paths.ts'
import { approveReading } from './secret-guard.ts'
import { defineTool, optional, type Call } from './tool.ts'

const mostResults = 300

const ignored = optional(z.boolean(), 'Search what git ignores too')

interface Search {
  readonly folder: string
  /** The pattern that its files must match. */
  readonly only?: string
  readonly ignored?: boolean
  readonly args: readonly string[]
  readonly keep: (file: string) => boolean | Promise<boolean>
}

export const glob = defineTool({
  name: 'glob',
  description:
    'List the files whose path matches a pattern, such as `src/**/*.ts` or `*.json`. Skips what git ignores, unless `path` is an ignored folder.',
  input: z.strictObject({ pattern: z.string().min(1), path: optional(z.string(), 'The folder to look in'), ignored }),
  parallel: true,
  title: ({ pattern }) => pattern,
  async run({ pattern, path = '.', ...input }, call) {
    const folder = searchPath(call, path)
    const keep = filterFor(pattern, folder, call)
    return search(call, { ...input, folder, only: pattern, args: ['--files'], keep }, `No file matches ${pattern}.`)
  },
})

export const grep = defineTool({
  name: 'grep',
  description:
    'Search files for a regular expression, in ripgrep syntax. Skips secret .env files, and what git ignores unless `path` is an ignored folder.',
  input: z.strictObject({
    pattern: z.string().min(1),
    path: optional(z.string(), 'The file or folder to search'),
    glob: optional(z.string(), 'Only files that match this, such as `*.ts`'),
    ignoreCase: optional(z.boolean(), 'Ignore case'),
    ignored,
  }),
  parallel: true,
  title: ({ pattern }) => pattern,
  async run({ pattern, path = '.', glob: only, ignoreCase, ...input }, call) {
    const folder = searchPath(call, path)
    await call.secretWatch.refresh()
    await approveReading(call, [path])
    const isWanted = only ? filterFor(only, folder, call) : () => true
    const keep = async (file: string): Promise<boolean> => {
      // The search for secret files leaves out dependencies, which this one may enter.
      if (isEnvFile(file)) await call.secretWatch.among([file])
      return isWanted(file) && (file === folder || !call.secretWatch.isSecret(file))
    }
    const format = ['--line-number', '--with-filename', '--null', '--column']
    const args = [...format, ...(ignoreCase ? ['--ignore-case'] : []), '--regexp', pattern]
    return search(call, { ...input, folder, only, args, keep }, `Nothing matches ${pattern}.`)
  },
})

/** It enters ignored files where it is aimed at them. Otherwise an empty answer says that it did not. */
async function search(call: Call, wanted: Search, nothing: string): Promise<string> {
  const { root, cwd } = call
  const { folder, only = '' } = wanted
  const { base, negated } = picomatch.scan(only)
  const aims = [folder, ...(negated ? [] : [resolve(folder, base), resolve(cwd, base)])]
  const withIgnored = wanted.ignored === true || aims.some((aim) => isWithin(folder, aim) && isIgnored(root, aim))
  const found = await ripgrep(call, { ...wanted, ignored: withIgnored })
  if (found || withIgnored || !statSync(folder).isDirectory()) return found || nothing
  // Such as a folder of logs, where the rule is for its files.
  const isPlain = (file: string): boolean => !basename(file).startsWith('.')
  if (folder !== root && !(await ripgrep(call, { folder, args: ['--files'], keep: isPlain })))
    return search(call, { ...wanted, ignored: true }, nothing)
  return `${nothing} What git ignores was skipped; \`ignored\` searches that too.`
}

function searchPath(call: Call, path: string): string {
  const real = readablePath(call, path)
  const stats = statSync(real, { throwIfNoEntry: false })
  if (!stats) throw new Error(`${path} does not exist. Leave out \`path\` to search everywhere.`)
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${path} is a special file, which cannot be searched.`)
  return real
}

/**
 * Matched here because ripgrep's own `--glob` brings ignored files back. As in .gitignore, a bare name fits any depth.
 * A pattern may be written from the searched folder, from the working folder or in full, and `!` turns it around.
 */
function filterFor(pattern: string, folder: string, { cwd }: Call): (file: string) => boolean {
  const wanted = pattern.replace(/^!/, '')
  // Models also write a list, as in `*.ts,*.tsx`.
  const patterns = [wanted, ...(/[{[(]/.test(wanted) ? [] : wanted.split(/, */).filter(Boolean))]
  const anyDepth = patterns.map((each) => (each.includes('/') ? each : `**/${each}`))
  const matches = picomatch(anyDepth, { dot: true, windows: sep === '\\' })
  return (file) =>
    [relative(folder, file), relative(cwd, file), file].some((path) => matches(path)) === (wanted === pattern)
}

/** Whether git ignores any new file in the folder, by a rule above it or by its own `*`. */
function isIgnored(root: string, folder: string): boolean {
  if (folder === root || !isWithin(root, folder) || !statsBehind(folder)?.isDirectory()) return false
  const names = workspacePath(root, folder).split('/')
  let rules = new IgnoreRules(false)
  for (let depth = 0; depth <= names.length; depth++) {
    const above = names.slice(0, depth).join('/')
    const file = join(root, above, '.gitignore')
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) rules = rules.with(above, readFileSync(file, 'utf8'))
  }
  return rules.match([...names, 'any-name'].join('/'), false)
}

/** Takes ripgrep's `LINE:COLUMN:TEXT`. It masks first, since a line that is cut could keep half a secret. */
function describeMatch(match: string, secrets: readonly string[]): string {
  const [place = '', line, column] = /^(\d+):(\d+):/.exec(match) ?? []
  if (!line) return match
  const text = match.slice(place.length)
  // The column counts bytes, and each byte that was no UTF-8 has become a replacement character.
  const index = Buffer.from(text.replaceAll('\uFFFD', '?')).toString('utf8', 0, Number(column) - 1).length
  return `${line}:${excerpt(maskSecrets(text, secrets), maskSecrets(text.slice(0, index), secrets).length)}`
}

async function ripgrep(call: Call, { args, folder, keep, ignored: withIgnored }: Search): Promise<string> {
  const { cwd, root, signal } = call
  // In a repository that flag would also apply the .gitignore files above it, such as a home folder's `*`.
  const withoutGit = existsSync(join(root, '.git')) ? [] : ['--no-require-git']
  const ignoring = withIgnored ? ['--no-ignore'] : withoutGit
  const options = ['--no-config', '--hidden', ...ignoring, '--glob=!.git', '--no-messages']
  const { execa } = await import('execa')
  const running = execa(rgPath, [...options, ...args, '--', folder], {
    cwd,
    cancelSignal: signal,
    buffer: { stdout: false },
    reject: false,
  })
  const found: string[] = []
  for await (const line of running) {
    const [file = '', match] = line.split('\0')
    if (found.length > mostResults) running.kill()
    else if (!isUnreadable(call, file) && (await keep(file)))
      found.push(
        (isWithin(root, file) ? relative(cwd, file) : file) +
          (match === undefined ? '' : `:${describeMatch(match, call.secrets)}`),
      )
  }
  const { stderr, exitCode, shortMessage } = await running
  signal.throwIfAborted()
  if (found.length === 0 && (stderr || exitCode === undefined)) throw new Error(stderr || shortMessage)
  const shown = found.slice(0, mostResults).sort(new Intl.Collator('en', { numeric: true }).compare)
  return [...shown, ...(found.length > mostResults ? ['[There are more. Narrow the search.]'] : [])].join('\n')
}
