import { existsSync, statSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import picomatch from 'picomatch'
import { z } from 'zod'
import { isWithin } from '../../../system/paths.ts'
import { readablePath } from './paths.ts'
import { approveReading } from './secret-guard.ts'
import { defineTool, optional, type Call } from './tool.ts'

const mostResults = 300

export const glob = defineTool({
  name: 'glob',
  description:
    'List the files whose path matches a pattern, such as `src/**/*.ts` or `*.json`. Skips what git ignores.',
  input: z.strictObject({ pattern: z.string().min(1), path: optional(z.string(), 'The folder to look in') }),
  parallel: true,
  title: ({ pattern }) => pattern,
  async run({ pattern, path = '.' }, call) {
    const folder = searchPath(call, path)
    const keep = filterFor(pattern, folder, call)
    return (await ripgrep(call, ['--files', '--', folder], keep)) || `No file matches ${pattern}.`
  },
})

export const grep = defineTool({
  name: 'grep',
  description:
    'Search files for a regular expression, in ripgrep syntax. Skips what git ignores, and secret .env files.',
  input: z.strictObject({
    pattern: z.string().min(1),
    path: optional(z.string(), 'The file or folder to search'),
    glob: optional(z.string(), 'Only files that match this, such as `*.ts`'),
    ignoreCase: optional(z.boolean(), 'Ignore case'),
  }),
  parallel: true,
  title: ({ pattern }) => pattern,
  async run({ pattern, path = '.', glob: only, ignoreCase }, call) {
    const folder = searchPath(call, path)
    await call.secretWatch.refresh()
    await approveReading(call, [path])
    const isWanted = only ? filterFor(only, folder, call) : () => true
    // Ripgrep skips a secret file only if git ignores it.
    const keep = (file: string): boolean => isWanted(file) && (file === folder || !call.secretWatch.isSecret(file))
    const format = ['--line-number', '--with-filename', '--null', '--max-columns=500']
    const args = [...format, ...(ignoreCase ? ['--ignore-case'] : []), '--regexp', pattern, '--', folder]
    return (await ripgrep(call, args, keep)) || `Nothing matches ${pattern}.`
  },
})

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
  const matches = picomatch(wanted.includes('/') ? wanted : `**/${wanted}`, { dot: true, windows: sep === '\\' })
  return (file) =>
    [relative(folder, file), relative(cwd, file), file].some((path) => matches(path)) === (wanted === pattern)
}

async function ripgrep(call: Call, args: readonly string[], keep: (file: string) => boolean): Promise<string> {
  const { cwd, root, signal } = call
  // In a repository that flag would also apply the .gitignore files above it, such as a home folder's `*`.
  const withoutGit = existsSync(join(root, '.git')) ? [] : ['--no-require-git']
  const options = ['--no-config', '--hidden', ...withoutGit, '--glob=!.git', '--no-messages']
  const { execa } = await import('execa')
  const search = execa(rgPath, [...options, ...args], {
    cwd,
    cancelSignal: signal,
    buffer: { stdout: false },
    reject: false,
  })
  const found: string[] = []
  for await (const line of search) {
    const [file = '', match] = line.split('\0')
    if (found.length > mostResults) search.kill()
    else if (keep(file))
      found.push((isWithin(root, file) ? relative(cwd, file) : file) + (match === undefined ? '' : `:${match}`))
  }
  const { stderr, exitCode, shortMessage } = await search
  signal.throwIfAborted()
  if (found.length === 0 && (stderr || exitCode === undefined)) throw new Error(stderr || shortMessage)
  const shown = found.slice(0, mostResults).sort(new Intl.Collator('en', { numeric: true }).compare)
  return [...shown, ...(found.length > mostResults ? ['[There are more. Narrow the search.]'] : [])].join('\n')
}
