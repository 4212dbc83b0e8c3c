import { mkdtempDisposable, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { GitResult } from '../git/run.ts'
import { absent, blobOf, type PathState } from '../snapshots/manifest.ts'
import { nameOf, parentOf, pathFromBytes, pathToBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { markerSize, mergeAttributes } from '../snapshots/store/create.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import type { Drivers } from './attributes.ts'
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

/** The first letter of an alias says how its file is merged. */
const withDrivers = `* conflict-marker-size=${markerSize}\nu*/* merge=union\nb*/* -merge\n`

function hex(text: string): string {
  return pathToBytes(text).toString('hex')
}

/**
 * Git is shown each path as its folder and its name, in hexadecimal. It then meets no odd name and no file where a
 * folder is, and can still prefer a rename that keeps the name.
 */
function flatAlias(path: string, drivers: Drivers): string {
  return `${drivers.get(path)?.[0] ?? '_'}${hex(parentOf(path))}/_${hex(nameOf(path))}`
}

/** To see folders move, git needs each of them. */
function nestedAlias(path: string): string {
  return path.replaceAll(
    /([^/]+)(\/?)/g,
    (_, name: string, slash: string) => `${slash ? 'd' : '_'}${hex(name)}${slash}`,
  )
}

/** Decoding stops at the `~side` with which git sets a clashing path aside. */
function pathOf(alias: string): string {
  const parts = alias.split('/').map((part) => pathFromBytes(Buffer.from(part.slice(1), 'hex')))
  return parts.filter(Boolean).join('/')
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

/** The paths of each message of a type. A message is a count, that many paths, a type and a text. */
function readMessages(fields: readonly string[], type: RegExp): string[][] {
  const messages = []
  for (let at = 0; fields[at]; at += Number(fields[at]) + 3) {
    const typeAt = at + Number(fields[at]) + 1
    if (type.test(fields[typeAt] ?? '')) messages.push(fields.slice(at + 1, typeAt).map(pathOf))
  }
  return messages
}

function readRenames(fields: readonly string[]): GitMerge['renames'] {
  const renames = new Map<string, ReadonlySet<string>>()
  for (const paths of readMessages(fields, /^CONFLICT \(rename\//)) {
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

interface MergeOptions {
  readonly signal?: AbortSignal
  readonly drivers?: Drivers
  readonly followsFolders?: boolean
}

async function runMergeTree(store: Store, files: readonly Sides[], options: MergeOptions): Promise<GitResult> {
  const { directory } = store
  const { signal, drivers = new Map(), followsFolders = false } = options
  const aliasOf = (path: string): string => (followsFolders ? nestedAlias(path) : flatAlias(path, drivers))
  const aliased = files.map((file) => ({ ...file, path: aliasOf(file.path) }))
  const [baseTree = '', ...trees] = await writePlainTrees(store, aliased, ['base', 'ours', 'theirs'])
  // Before 2.40, merge-tree takes its base only from the commits' ancestry.
  const base = await store.writeCommit(baseTree, [], 'base')
  const tips = await Promise.all(trees.map((tree, side) => store.writeCommit(tree, [base], `side ${side}`)))
  const run = (attributes: string, flags: readonly string[] = []): Promise<GitResult> => {
    const settings = ['-c', `core.attributesFile=${attributes}`, '-c', `merge.directoryRenames=${followsFolders}`]
    const args = [...flags, ...settings, 'merge-tree', '--write-tree', '--messages', '-z', ...tips]
    return gitInStore(directory, args, { expect: [0, 1], signal })
  }
  const isLarge = await hasLargeFile(store, files, signal)
  if (!isLarge && drivers.size === 0) return run(join(directory, mergeAttributes))
  // Git copies the three versions of a large file to where it runs, and leaves them there if it is stopped.
  await using scratch = await mkdtempDisposable(join(tmpdir(), 'pleach-merge-'))
  const attributes = join(scratch.path, 'attributes')
  await writeFile(attributes, withDrivers)
  return await run(attributes, ['-C', scratch.path, `--git-dir=${directory}`, ...(isLarge ? withMergeFile : [])])
}

function readAnswer({ stdout, stderr }: GitResult): { tree: string; stages: string[]; messages: string[] } {
  const [tree, ...records] = stdout.split('\0')
  // Exit status 1 stands for bad arguments as well as for conflicts.
  if (!tree) throw new Error(`git merge-tree failed: ${stderr.trim()}`)
  const gap = records.indexOf('')
  return { tree, stages: records.slice(0, gap), messages: records.slice(gap + 1) }
}

/** Has git merge these files alone, so that the cost follows their number and not the workspace's size. */
export function mergeWithGit(
  store: Store,
  files: readonly Sides[],
  options: Omit<MergeOptions, 'followsFolders'>,
): Promise<GitMerge> {
  return store.gate.together(async () => {
    const { tree, stages, messages } = readAnswer(await runMergeTree(store, files, options))
    store.pins.add(tree)
    const leaves = (await store.diff(emptyTree, tree)).filter(({ after }) => after.kind !== 'folder')
    const merged = new Map(leaves.map(({ path, after }) => [pathOf(path), after]))
    return { merged, unmerged: readUnmerged(stages), renames: readRenames(messages) }
  })
}

/** What git makes of the files that one side brought into a folder which the other renamed. */
export interface FolderMoves {
  /** New paths, by the old. */
  readonly moves: ReadonlyMap<string, string>
  /** The files whose new path is taken, and the folders that went to several places in equal parts. */
  readonly stuck: ReadonlySet<string>
}

export function movesWithFolders(store: Store, files: readonly Sides[], signal?: AbortSignal): Promise<FolderMoves> {
  return store.gate.together(async () => {
    const { messages } = readAnswer(await runMergeTree(store, files, { signal, followsFolders: true }))
    const moves = readMessages(messages, /^Path updated due to directory rename/)
    const refusals = readMessages(messages, /^CONFLICT.*directory rename/)
    return {
      moves: new Map(moves.map(([to = '', from = '']) => [from, to])),
      stuck: new Set(refusals.flatMap((paths) => paths.slice(paths.length > 1 ? 1 : 0))),
    }
  })
}
