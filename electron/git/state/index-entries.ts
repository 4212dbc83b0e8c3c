import { git } from '../run.ts'

/** By path, with a character for each byte: `MODE OBJECT STAGE`, joined by commas where a conflict has several. */
export type Entries = Map<string, string>

export const deleted = 'deleted'
/** Announced with `git add -N`. */
export const intended = 'intended'

const emptyBlob =
  /^\d+ (e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813) 0$/

async function output(checkout: string, args: readonly string[]): Promise<string> {
  return (await git(checkout, args)).bytes.toString('latin1')
}

function entryOf(mode = '', object = ''): string {
  return /^0+$/.test(mode) ? deleted : `${mode} ${object} 0`
}

/** With the paths that a sparse checkout leaves off the disk. */
export async function listIndex(
  checkout: string,
  ...flags: string[]
): Promise<{ entries: Entries; sparse: Set<string> }> {
  const [entries, sparse] = [new Map<string, string>(), new Set<string>()]
  const listing = await output(checkout, ['ls-files', '-z', '--stage', '-t', ...flags])
  for (const [, tag, entry = '', path = ''] of listing.matchAll(/(\S) ([^\t]+)\t([^\0]+)\0/g)) {
    entries.set(path, entries.has(path) ? `${entries.get(path)},${entry}` : entry)
    if (tag === 'S') sparse.add(path)
  }
  return { entries, sparse }
}

/** Each path that differs, with its entry on both sides. A side that is in conflict reads as deleted. */
async function listDifferences(
  checkout: string,
  command: string,
  ...args: string[]
): Promise<Map<string, [string, string, string]>> {
  const listing = await output(checkout, [
    command,
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    ...args,
    '--',
  ])
  const lines = listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g)
  return new Map(
    lines.map(([, oldMode, mode, old, object, status = '', path = '']) => [
      path,
      [entryOf(oldMode, old), entryOf(mode, object), status],
    ]),
  )
}

/** A branch without a commit has the empty tree, whose id depends on the repository's hash. */
async function treeOf(checkout: string, commit: string): Promise<string> {
  return commit || (await output(checkout, ['hash-object', '-t', 'tree', '--stdin'])).trim()
}

export async function differencesBetween(
  checkout: string,
  from: string,
  to: string,
): ReturnType<typeof listDifferences> {
  if (from === to) return new Map()
  return listDifferences(checkout, 'diff-tree', await treeOf(checkout, from), await treeOf(checkout, to))
}

/** Where the index is not as `commit`. */
export async function readStaged(checkout: string, commit: string): Promise<Entries> {
  const tree = await treeOf(checkout, commit)
  const differences = await listDifferences(checkout, 'diff-index', '--cached', '--ita-visible-in-index', tree)
  const staged = new Map(differences.entries().map(([path, [, entry]]) => [path, entry]))
  const empty = [...staged].filter(([, entry]) => emptyBlob.test(entry))
  if (empty.length > 0) {
    const real = await listDifferences(checkout, 'diff-index', '--cached', '--ita-invisible-in-index', tree)
    for (const [path] of empty) if ((real.get(path)?.[1] ?? deleted) === deleted) staged.set(path, intended)
  }
  if (differences.values().some(([, , status]) => status === 'U'))
    for (const [path, entries] of (await listIndex(checkout, '--unmerged')).entries) staged.set(path, entries)
  return staged
}

export async function listTree(checkout: string, commit: string): Promise<Entries> {
  return new Map((await differencesBetween(checkout, '', commit)).entries().map(([path, [, entry]]) => [path, entry]))
}

/** Gives each path its second entry, unless it no longer has its first: then the user has staged something there. */
export async function writeIndex(
  checkout: string,
  moves: ReadonlyMap<string, readonly [string, string]>,
): Promise<void> {
  if (moves.size === 0) return
  const { entries, sparse } = await listIndex(checkout)
  const has = (path: string, entry: string): boolean =>
    entry === intended ? emptyBlob.test(entries.get(path) ?? '') : entry === (entries.get(path) ?? deleted)
  const due = [...moves].filter(([path, [from, to]]) => from !== to && has(path, from))
  const none = '0'.repeat((await treeOf(checkout, '')).length)
  const run = async (args: string[], lines: string[], expect = [0]): Promise<void> => {
    const input = Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1')
    if (lines.length > 0) await git(checkout, args, { input, expect })
  }
  const added = due.filter(([, [, to]]) => to !== deleted && to !== intended)
  // Every stage goes first, also to free a name that a folder or a file is about to take.
  const removals = due.map(([path]) => `0 ${none}\t${path}`)
  const additions = added.flatMap(([path, [, to]]) => to.split(',').map((entry) => `${entry}\t${path}`))
  await run(['update-index', '-z', '--index-info'], [...removals, ...additions])
  await run(
    ['update-index', '-z', '--skip-worktree', '--stdin'],
    added.map(([path]) => path).filter((path) => sparse.has(path)),
  )
  // Git can only announce a file that is there, and the user may have chosen to leave it out.
  for (const [path] of due.filter(([, [, to]]) => to === intended))
    await run(
      ['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'],
      [`:(literal)${path}`],
      [0, 128],
    )
  await git(checkout, ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], { expect: [0, 1] })
}
