import { statOf } from '../disk.ts'
import { largestWantedBytes, sameState, type SnapshotId } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { childOf, onDisk } from '../paths.ts'
import { compare, stateOf, treeOf } from '../store/compare.ts'
import type { FolderEntry } from '../store/folder-format.ts'
import { emptyTree } from '../store/objects.ts'
import type { Tracker } from '../tracker.ts'
import { stateOnDisk } from '../writer/disk-view.ts'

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

/**
 * The snapshot that ends a call. It follows what the call changed into a folder that is now left out, or past the size
 * limit, and answers with the paths that it had to include for that.
 */
export async function snapshotFollowing(
  tracker: Tracker,
  before: SnapshotId,
  include: readonly string[],
): Promise<{ after: SnapshotId; followed: string[] }> {
  const after = await tracker.snapshot(include)
  const followed = await changedOutOfSight(tracker, before, after)
  return { after: followed.length > 0 ? await tracker.snapshot([...include, ...followed]) : after, followed }
}
