import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { GitResult } from '../git/run.ts'
import { absent, blobOf, type PathState } from '../snapshots/manifest.ts'
import { childOf, nameOf, parentOf } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { stateOf } from '../snapshots/store/compare.ts'
import { mergeAttributes } from '../snapshots/store/create.ts'
import { gitModeOf } from '../snapshots/store/folder-format.ts'
import { type GitObject, type TreeLine, treeObject } from '../snapshots/store/objects.ts'
import { gitInStore } from '../snapshots/store/run.ts'

/** A file or a link, or its absence, on each side of a merge. */
export interface Sides {
  readonly path: string
  readonly base: PathState
  readonly ours: PathState
  readonly theirs: PathState
}

export interface GitMerge {
  /** Git knows two modes for a file: 644 and 755. A path that is not here is absent. */
  readonly merged: ReadonlyMap<string, PathState>
  /** The sides that git could not merge, which after a rename come from other paths. */
  readonly unmerged: ReadonlyMap<string, Sides>
  /** The names of a file that one side renamed and the other deleted or named otherwise. They share one set. */
  readonly renames: ReadonlyMap<string, ReadonlySet<string>>
}

/** Merge-tree matches lines by histogram, whose time grows with the square of a file. `git merge-file` does not. */
const largestForHistogram = 256 << 10
const withMergeFile = [
  ['-c', 'merge.default=large'],
  // Its exit status counts the conflicts, and merge-tree takes a high one for a crash.
  ['-c', 'merge.large.driver=git merge-file --quiet --marker-size=%L %A %O %B || exit 1'],
].flat()

/**
 * Git is shown each path as `<folder's number>/<name's number>`. It then meets no odd name and no file where a folder
 * is, and can still prefer a rename that keeps the name.
 */
class Aliases {
  readonly #folders: string[]
  readonly #names: string[]
  readonly #numbers: Map<string, string>

  constructor(paths: readonly string[]) {
    this.#folders = [...new Set(paths.map(parentOf))].sort()
    this.#names = [...new Set(paths.map(nameOf))].sort()
    const numbered = (prefix: string, texts: string[]): [string, string][] =>
      texts.map((text, index) => [prefix + text, String(index).padStart(7, '0')])
    this.#numbers = new Map([...numbered('/', this.#folders), ...numbered('', this.#names)])
  }

  folder(path: string): string {
    return this.#numbers.get(`/${parentOf(path)}`) ?? ''
  }

  name(path: string): string {
    return this.#numbers.get(nameOf(path)) ?? ''
  }

  /** `parseInt` drops the `~side` with which git sets a clashing path aside. */
  path(alias: string): string {
    const [folder, name = ''] = alias.split('/')
    return childOf(this.#folders[Number(folder)] ?? '', this.#names[Number.parseInt(name, 10)] ?? '')
  }
}

function treesOf(files: readonly Sides[], side: Exclude<keyof Sides, 'path'>, aliases: Aliases): GitObject[] {
  const present = files.filter((file) => file[side].kind !== 'absent')
  const top: TreeLine[] = []
  const trees = Array.from(
    Map.groupBy(present, ({ path }) => aliases.folder(path)),
    ([name, inside]) => {
      const tree = treeObject(
        inside.map((file) => ({
          gitMode: gitModeOf(file[side]),
          name: aliases.name(file.path),
          id: blobOf(file[side]) ?? '',
        })),
      )
      top.push({ gitMode: '40000', name, id: tree.id })
      return tree
    },
  )
  return [treeObject(top), ...trees]
}

function readUnmerged(records: readonly string[], aliases: Aliases): Map<string, Sides> {
  const unmerged = new Map<string, Sides>()
  for (const record of records) {
    const [mode = '', blob = '', stage, alias = ''] = record.split(/[ \t]/)
    const path = aliases.path(alias)
    const state: PathState =
      mode === '120000' ? { kind: 'link', blob } : { kind: 'file', blob, mode: Number.parseInt(mode.slice(3), 8) }
    const side = stage === '1' ? 'base' : stage === '2' ? 'ours' : 'theirs'
    unmerged.set(path, { path, base: absent, ours: absent, theirs: absent, ...unmerged.get(path), [side]: state })
  }
  return unmerged
}

/** Each message is a count, that many paths, a type and a text. */
function readRenames(fields: readonly string[], aliases: Aliases): GitMerge['renames'] {
  const renames = new Map<string, ReadonlySet<string>>()
  for (let at = 0; fields[at]; at += Number(fields[at]) + 3) {
    const typeAt = at + Number(fields[at]) + 1
    if (!fields[typeAt]?.startsWith('CONFLICT (rename/')) continue
    const paths = fields.slice(at + 1, typeAt).map((alias) => aliases.path(alias))
    const names = new Set(paths.flatMap((path) => [...(renames.get(path) ?? [path])]))
    for (const name of names) renames.set(name, names)
  }
  return renames
}

async function runMergeTree(
  { directory }: Store,
  files: readonly Sides[],
  tips: string[],
  signal?: AbortSignal,
): Promise<GitResult> {
  const input = files
    .flatMap(({ base, ours, theirs }) => [base, ours, theirs].flatMap((state) => blobOf(state) ?? []))
    .join('\n')
  const sizes = await gitInStore(directory, ['cat-file', '--batch-check=%(objectsize)'], { input, signal })
  const isLarge = sizes.stdout.split('\n').some((size) => Number(size) > largestForHistogram)
  const settings = [
    '-c',
    `core.attributesFile=${join(directory, mergeAttributes)}`,
    '-c',
    'merge.directoryRenames=false',
  ]
  const args = [...settings, 'merge-tree', '--write-tree', '-z', ...tips]
  if (!isLarge) return gitInStore(directory, args, { expect: [0, 1], signal })
  // Git copies the three versions to where it runs, and leaves them there if it is stopped.
  const scratch = await mkdtemp(join(tmpdir(), 'pleach-merge-'))
  try {
    return await gitInStore(directory, ['-C', scratch, `--git-dir=${directory}`, ...withMergeFile, ...args], {
      expect: [0, 1],
      signal,
    })
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Has git merge these files alone, so that the cost follows their number and not the workspace's size. */
export function mergeWithGit(store: Store, files: readonly Sides[], signal?: AbortSignal): Promise<GitMerge> {
  const aliases = new Aliases(files.map(({ path }) => path))
  return store.gate.together(async () => {
    const sides = (['base', 'ours', 'theirs'] as const).map((side) => treesOf(files, side, aliases))
    await store.writeObjects(sides.flat())
    const [baseTree = '', ourTree = '', theirTree = ''] = sides.map(([top]) => top?.id)
    // Before 2.40, merge-tree takes its base only from the commits' ancestry.
    const base = await store.writeCommit(baseTree, [], 'base')
    const tips = await Promise.all([
      store.writeCommit(ourTree, [base], 'ours'),
      store.writeCommit(theirTree, [base], 'theirs'),
    ])
    const { stdout, stderr } = await runMergeTree(store, files, tips, signal)
    const [tree, ...records] = stdout.split('\0')
    // Exit status 1 stands for bad arguments as well as for conflicts.
    if (!tree) throw new Error(`git merge-tree failed: ${stderr.trim()}`)
    store.pins.add(tree)

    const merged = new Map<string, PathState>()
    for (const [folder, { id }] of await store.readFolder(tree)) {
      for (const [name, entry] of await store.readFolder(id)) {
        merged.set(aliases.path(`${folder}/${name}`), stateOf(entry) ?? absent)
      }
    }
    const gap = records.indexOf('')
    const unmerged = readUnmerged(records.slice(0, gap), aliases)
    return { merged, unmerged, renames: readRenames(records.slice(gap + 1), aliases) }
  })
}
