import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { GitResult } from '../git/run.ts'
import { absent, blobOf, type PathState } from '../snapshots/manifest.ts'
import { childOf, nameOf, parentOf, pathFromBytes, pathToBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { mergeAttributes } from '../snapshots/store/create.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { writePlainTrees } from './plain-trees.ts'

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
 * Git is shown each path as its folder and its name, in hexadecimal. It then meets no odd name and no file where a
 * folder is, and can still prefer a rename that keeps the name.
 */
function aliasOf(path: string): string {
  return [parentOf(path), nameOf(path)].map((part) => `_${pathToBytes(part).toString('hex')}`).join('/')
}

/** Decoding stops at the `~side` with which git sets a clashing path aside. */
function pathOf(alias: string): string {
  const [folder = '', name = ''] = alias.split('/').map((part) => pathFromBytes(Buffer.from(part.slice(1), 'hex')))
  return childOf(folder, name)
}

function readUnmerged(records: readonly string[]): Map<string, Sides> {
  const unmerged = new Map<string, Sides>()
  for (const record of records) {
    const [mode = '', blob = '', stage, alias = ''] = record.split(/[ \t]/)
    const path = pathOf(alias)
    const state: PathState =
      mode === '120000' ? { kind: 'link', blob } : { kind: 'file', blob, mode: Number.parseInt(mode.slice(3), 8) }
    const side = stage === '1' ? 'base' : stage === '2' ? 'ours' : 'theirs'
    unmerged.set(path, { path, base: absent, ours: absent, theirs: absent, ...unmerged.get(path), [side]: state })
  }
  return unmerged
}

/** Each message is a count, that many paths, a type and a text. */
function readRenames(fields: readonly string[]): GitMerge['renames'] {
  const renames = new Map<string, ReadonlySet<string>>()
  for (let at = 0; fields[at]; at += Number(fields[at]) + 3) {
    const typeAt = at + Number(fields[at]) + 1
    if (!fields[typeAt]?.startsWith('CONFLICT (rename/')) continue
    const paths = fields.slice(at + 1, typeAt).map(pathOf)
    const names = new Set(paths.flatMap((path) => [...(renames.get(path) ?? [path])]))
    for (const name of names) renames.set(name, names)
  }
  return renames
}

async function hasLargeFile({ directory }: Store, files: readonly Sides[], signal?: AbortSignal): Promise<boolean> {
  const blobs = files.flatMap(({ base, ours, theirs }) => [base, ours, theirs].flatMap((state) => blobOf(state) ?? []))
  const options = { input: blobs.join('\n'), signal }
  const { stdout } = await gitInStore(directory, ['cat-file', '--batch-check=%(objectsize)'], options)
  return stdout.split('\n').some((size) => Number(size) > largestForHistogram)
}

async function runMergeTree(store: Store, files: readonly Sides[], signal?: AbortSignal): Promise<GitResult> {
  const { directory } = store
  const aliased = files.map((file) => ({ ...file, path: aliasOf(file.path) }))
  const [baseTree = '', ...trees] = await writePlainTrees(store, aliased, ['base', 'ours', 'theirs'])
  // Before 2.40, merge-tree takes its base only from the commits' ancestry.
  const base = await store.writeCommit(baseTree, [], 'base')
  const tips = await Promise.all(trees.map((tree, side) => store.writeCommit(tree, [base], `side ${side}`)))
  const attributes = `core.attributesFile=${join(directory, mergeAttributes)}`
  const args = ['-c', attributes, '-c', 'merge.directoryRenames=false', 'merge-tree', '--write-tree', '-z', ...tips]
  const options = { expect: [0, 1], signal }
  if (!(await hasLargeFile(store, files, signal))) return gitInStore(directory, args, options)
  // Git copies the three versions to where it runs, and leaves them there if it is stopped.
  await using scratch = await mkdtempDisposable(join(tmpdir(), 'pleach-merge-'))
  return await gitInStore(directory, ['-C', scratch.path, `--git-dir=${directory}`, ...withMergeFile, ...args], options)
}

/** Has git merge these files alone, so that the cost follows their number and not the workspace's size. */
export function mergeWithGit(store: Store, files: readonly Sides[], signal?: AbortSignal): Promise<GitMerge> {
  return store.gate.together(async () => {
    const { stdout, stderr } = await runMergeTree(store, files, signal)
    const [tree, ...records] = stdout.split('\0')
    // Exit status 1 stands for bad arguments as well as for conflicts.
    if (!tree) throw new Error(`git merge-tree failed: ${stderr.trim()}`)
    store.pins.add(tree)
    const leaves = (await store.diff(emptyTree, tree)).filter(({ after }) => after.kind !== 'folder')
    const merged = new Map(leaves.map(({ path, after }) => [pathOf(path), after]))
    const gap = records.indexOf('')
    return { merged, unmerged: readUnmerged(records.slice(0, gap)), renames: readRenames(records.slice(gap + 1)) }
  })
}
