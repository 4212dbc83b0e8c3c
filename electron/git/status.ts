import type { FileChange } from '../../shared/files.ts'
import { git, type GitOptions } from './run.ts'

export interface Uncommitted extends FileChange {
  readonly untracked: boolean
  readonly staged: boolean
  readonly conflicted: boolean
  /** Git's mode for the path at HEAD; 0 where HEAD lacks it. */
  readonly headMode: number
  /** Its object at HEAD, where `headMode` is not 0. */
  readonly headBlob?: string
}

interface StatusOptions extends Pick<GitOptions, 'env' | 'signal'> {
  /** Also the submodules whose changes the user's settings hide. */
  readonly allSubmodules?: boolean
}

/** For each kind of line in `--porcelain=v2`: which fields are HEAD's mode and object, and where the path begins. */
const layouts = { changed: { mode: 3, blob: 6, path: 8 }, unmerged: { mode: 4, blob: 8, path: 10 } }

/** What a checkout holds beyond its commit, staged or not: tracked paths first, then untracked ones. */
export async function readStatus(
  checkout: string,
  { allSubmodules, ...options }: StatusOptions = {},
): Promise<Uncommitted[]> {
  const flags = ['--porcelain=v2', '-z', '--no-renames', '--untracked-files=all']
  if (allSubmodules) flags.push('--ignore-submodules=none')
  const { stdout } = await git(checkout, ['status', ...flags], options)
  const files = new Map<string, Uncommitted>()
  for (const file of stdout.split('\0').flatMap(parseLine)) {
    // A path that is listed twice was taken out of the index on purpose, and that comes first.
    if (!files.has(file.path)) files.set(file.path, file)
  }
  return [...files.values()]
}

function parseLine(line: string): Uncommitted[] {
  const fields = line.split(' ')
  const [kind, code = ''] = fields
  if (kind === '?') {
    return [{ path: line.slice(2), change: 'added', untracked: true, staged: false, conflicted: false, headMode: 0 }]
  }
  // Settings can add header lines. "AD" was staged and then deleted, so it is in neither HEAD nor the folder.
  if ((kind !== '1' && kind !== 'u') || code === 'AD') return []
  const conflicted = kind === 'u'
  const layout = conflicted ? layouts.unmerged : layouts.changed
  const change = conflicted ? 'modified' : code.includes('A') ? 'added' : code.includes('D') ? 'deleted' : 'modified'
  const path = fields.slice(layout.path).join(' ')
  const atHead = { headMode: Number.parseInt(fields[layout.mode] ?? '0', 8), headBlob: fields[layout.blob] }
  return [{ path, change, untracked: false, staged: !code.startsWith('.'), conflicted, ...atHead }]
}
