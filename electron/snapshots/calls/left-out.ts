import type { Uncovered } from '../../../shared/files.ts'
import { rebuildableReason } from '../../../shared/rebuildable.ts'
import type { SnapshotId } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { childOf, parentOf } from '../paths.ts'
import { isInToolFolder, isRebuildable } from '../scanner/rebuildable.ts'
import type { Store } from '../store.ts'
import type { Tracker } from '../tracker.ts'

/**
 * The folders of dependencies and build output in which these paths lie. The scanner looks only at the top of each,
 * and what a command writes deeper down must still count as an agent's work.
 */
export async function rebuildableAround(
  { store, root }: Tracker,
  snapshot: SnapshotId,
  written: readonly string[],
): Promise<Uncovered[]> {
  const found = new Set<string>()
  for (const folder of new Set(written.map(parentOf))) {
    if (shouldMakeWay()) await makeWay()
    found.add(await firstLeftOut(store, snapshot, folder))
  }
  return [...found]
    .filter((path) => path !== '' && (isInToolFolder(path) || isRebuildable(root, path, { outermost: true })))
    .map((path) => ({ path, reason: rebuildableReason }))
}

/** Empty if the snapshot leaves out no folder on the way. */
async function firstLeftOut(store: Store, snapshot: SnapshotId, folder: string): Promise<string> {
  let [tree, path] = [snapshot, '']
  for (const name of folder.split('/')) {
    const entry = (await store.readFolder(tree)).get(name)
    path = childOf(path, name)
    if (entry?.kind !== 'folder') return entry?.kind === 'uncaptured' ? path : ''
    tree = entry.id
  }
  return ''
}
