import { memoize } from 'es-toolkit'
import { absent, type PathChange, sameState, type SnapshotId } from '../snapshots/manifest.ts'
import { ancestorsOf, byPath, childOf, parentOf } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { entryAt, treeOf } from '../snapshots/store/compare.ts'
import { type FolderMoves, movesWithFolders, type Sides } from './merge-tree.ts'
import { asLeaf, exists, type Incoming, type Sketch } from './sketch.ts'
import { ourEndsOfRenames } from './three-way.ts'

const cannotFollow = 'Its folder was renamed, but it has no clear place to follow to, so it keeps this path.'

/** Says whether a folder of the base holds a file, at any depth, that is neither ignored nor among `paths`. */
function lookForOthers(
  store: Store,
  base: SnapshotId,
  paths: ReadonlySet<string>,
): (folder: string) => Promise<boolean> {
  const holdsOthers = memoize(async (folder: string): Promise<boolean> => {
    const listing = await store.readFolder(treeOf(await entryAt(store, base, folder)))
    const inner = []
    for (const [name, { kind, ignored }] of listing) {
      if (ignored) continue
      if (kind === 'folder') inner.push(childOf(folder, name))
      else if (!paths.has(childOf(folder, name))) return true
    }
    for (const path of inner) if (await holdsOthers(path)) return true
    return false
  })
  return holdsOthers
}

/** The folders from which `side` took a file, and into which the other brought one. */
function contestedFolders(files: readonly Sides[], side: 'ours' | 'theirs'): Set<string> {
  const around = (some: readonly Sides[]): Set<string> => new Set(some.flatMap(({ path }) => ancestorsOf(path)))
  const taken = files.filter((file) => exists(file.base) && !exists(file[side]))
  const brought = files.filter((file) => !exists(file.base) && !exists(file[side]))
  return around(taken).intersection(around(brought))
}

/** Every file that their side changed, or that ours added or deleted. */
async function filesInPlay(sketch: Sketch, incoming: Incoming): Promise<Sides[]> {
  const files = await ourEndsOfRenames(sketch, incoming)
  for (const { path, before, after } of incoming.changes) {
    const [base, theirs] = [asLeaf(before), asLeaf(after)]
    const ours = sketch.leaves.get(path) ?? (await sketch.store.stateAt(sketch.now, path)) ?? base
    if (!sameState(base, theirs)) files.push({ path, base, ours: asLeaf(ours), theirs })
  }
  return files
}

/** Git runs only if a folder may have gone on one side, and has got a file on the other. */
async function findMoves(sketch: Sketch, base: SnapshotId, files: readonly Sides[]): Promise<FolderMoves> {
  const holdsOthers = lookForOthers(sketch.store, base, new Set(files.map(({ path }) => path)))
  const contested = contestedFolders(files, 'ours').union(contestedFolders(files, 'theirs'))
  if ((await Promise.all([...contested].map(holdsOthers))).every(Boolean)) return { moves: new Map(), stuck: new Set() }

  // One file stands for all that stay in a folder, under a name that none can have.
  const same = await sketch.fileOf('')
  const staying = []
  for (const folder of new Set(files.flatMap(({ path }) => ancestorsOf(path)))) {
    if (await holdsOthers(folder)) staying.push({ path: childOf(folder, '\0'), base: same, ours: same, theirs: same })
  }
  return movesWithFolders(sketch.store, [...files, ...staying], sketch.signal)
}

/**
 * Moves each file that one side brought into a folder which the other renamed: ours in the sketch, and theirs in the
 * changes that this answers with. The merge then finds each where it belongs.
 */
export async function followRenamedFolders(sketch: Sketch, incoming: Incoming): Promise<readonly PathChange[]> {
  if (incoming.changes.every(({ before, after }) => before.kind === after.kind)) return incoming.changes
  const files = await filesInPlay(sketch, incoming)
  const { moves, stuck } = await findMoves(sketch, incoming.base, files)
  const changes = new Map(incoming.changes.map((change) => [change.path, change]))
  const inBase = async (path: string): Promise<PathChange['before']> =>
    (await sketch.store.stateAt(incoming.base, path)) ?? absent

  // Git has seen neither the files that stay as they are, nor what is ignored or in dispute.
  async function isFree(path: string, side: 'ours' | 'theirs'): Promise<boolean> {
    if (side === 'theirs') return !exists(changes.get(path)?.after ?? (await inBase(path)))
    const state = sketch.leaves.get(path) ?? (await sketch.store.stateAt(sketch.now, path))
    return state?.kind === 'absent' && !sketch.disputes.has(path)
  }

  for (const { path, base, ours, theirs } of files) {
    if (exists(base) || sketch.disputes.has(path)) continue
    const to = moves.get(path)
    if (to === undefined || !(await isFree(to, exists(theirs) ? 'theirs' : 'ours'))) {
      if (to !== undefined || stuck.has(path) || stuck.has(parentOf(path))) sketch.skipped.set(path, cannotFollow)
      continue
    }
    const newFolders = []
    for (const folder of ancestorsOf(path)) if (!exists(await inBase(folder))) newFolders.push(folder)
    // Those that still hold something come back with it.
    if (exists(theirs)) {
      changes.set(path, { path, before: await inBase(path), after: absent })
      changes.set(to, { path: to, before: await inBase(to), after: theirs })
      for (const folder of newFolders) if (changes.get(folder)?.after.kind === 'folder') changes.delete(folder)
    } else {
      sketch.move(path, to, ours)
      for (const folder of newFolders) sketch.folders.set(folder, absent)
    }
  }
  return [...changes.values()].sort(byPath)
}
