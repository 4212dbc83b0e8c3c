import { statOf } from '../disk.ts'
import { largestWantedBytes, sameState, type SnapshotId } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { childOf, nameOf, onDisk, parentOf } from '../paths.ts'
import { compare, entryAt, stateOf, treeOf } from '../store/compare.ts'
import type { FolderEntry } from '../store/folder-format.ts'
import { emptyTree } from '../store/objects.ts'
import type { Tracker } from '../tracker.ts'
import { stateOnDisk } from '../writer/disk-view.ts'
import { type Evidence, namesAll } from './writers.ts'

async function differs(root: string, path: string, entry: FolderEntry | undefined): Promise<boolean> {
  const state = stateOf(entry)
  if (!state) return false
  if (shouldMakeWay()) await makeWay()
  const stats = statOf(onDisk(root, path)) ?? null
  // It may have grown to any size.
  if (stats?.isFile() && stats.size > largestWantedBytes) return true
  const found = await stateOnDisk(onDisk(root, path), stats)
  return found !== null && !sameState(found, state)
}

/** The paths that `before` holds, that have changed since, and that `after` leaves out. */
async function changedOutOfSight({ store, root }: Tracker, before: SnapshotId, after: SnapshotId): Promise<string[]> {
  const changed = []
  for (const { path, before: old, after: entry } of await compare(store, before, after)) {
    if (!old || entry?.kind !== 'uncaptured') continue
    if (await differs(root, path, old)) changed.push(path)
    for (const inner of await compare(store, emptyTree, treeOf(old))) {
      if (await differs(root, childOf(path, inner.path), inner.after)) changed.push(childOf(path, inner.path))
    }
  }
  return changed
}

/** Whether one of these files has another name, which has then changed unheard and unnamed. */
async function hasHardLink({ store }: Tracker, snapshot: SnapshotId, paths: readonly string[]): Promise<boolean> {
  for (const [folder, inFolder] of Map.groupBy(paths, parentOf)) {
    if (shouldMakeWay()) await makeWay()
    const listing = await store.readFolder(folder === '' ? snapshot : treeOf(await entryAt(store, snapshot, folder)))
    if (inFolder.some((path) => listing.get(nameOf(path))?.sharedInode)) return true
  }
  return false
}

/**
 * The snapshot that ends a call. It follows what the call changed into a folder that is now left out, or past the size
 * limit, and answers with the paths that it had to include for that. It `isWhole` if no walk could add to the call.
 */
export async function snapshotFollowing(
  tracker: Tracker,
  before: SnapshotId,
  include: readonly string[],
  evidence?: Evidence,
): Promise<{ after: SnapshotId; followed: string[]; isWhole: boolean }> {
  const [written, isAll] = [evidence?.paths ?? [], evidence !== undefined && namesAll(evidence)]
  let after = await tracker.snapshot(include, { written, isAll })
  const isWhole = isAll && !(await hasHardLink(tracker, after, written))
  if (isAll && !isWhole) after = await tracker.snapshot(include)
  const followed = await changedOutOfSight(tracker, before, after)
  return { after: followed.length > 0 ? await tracker.snapshot([...include, ...followed]) : after, followed, isWhole }
}
