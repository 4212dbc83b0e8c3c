import { LRUCache } from 'lru-cache'
import type { SnapshotId } from '../snapshots/manifest.ts'
import { childOf } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { encodeFolder, type FolderEntry } from '../snapshots/store/folder-format.ts'
import type { GitObject } from '../snapshots/store/objects.ts'

/** What a check is given of a snapshot: all that git does not ignore. So a new log or cache makes no new files. */
export interface CheckedFiles {
  readonly id: SnapshotId
  /** What belongs to them although no backup holds it, such as a large file. */
  readonly uncaptured: readonly string[]
}

/** By tree, which names its contents in any store. */
const known = new LRUCache<string, CheckedFiles>({ max: 200_000 })

/** Adds to `objects`, if given, the folders that the store may lack. */
async function prune(store: Store, tree: string, objects?: GitObject[]): Promise<CheckedFiles> {
  const earlier = known.get(tree)
  if (earlier && (!objects || earlier.id === tree)) return earlier
  const listing = new Map<string, FolderEntry>()
  const uncaptured: string[] = []
  for (const [name, { kind, id, mode, ignored }] of await store.readFolder(tree)) {
    if (ignored) continue
    if (kind === 'uncaptured') uncaptured.push(name)
    else if (kind === 'folder') {
      const inner = await prune(store, id, objects)
      for (const path of inner.uncaptured) uncaptured.push(childOf(name, path))
      listing.set(name, { kind, id: inner.id, mode, ignored })
    } else listing.set(name, { kind, id, mode, ignored })
  }
  const object = encodeFolder(listing)
  if (object.id !== tree) objects?.push(object)
  const files = { id: object.id, uncaptured }
  known.set(tree, files)
  return files
}

/** Equal for snapshots that differ only in ignored files. The store need not hold it. */
export async function filesIdOf(store: Store, snapshot: SnapshotId): Promise<string> {
  return (await prune(store, snapshot)).id
}

export function storeCheckedFiles(store: Store, snapshot: SnapshotId): Promise<CheckedFiles> {
  return store.gate.together(async () => {
    const objects: GitObject[] = []
    const files = await prune(store, snapshot, objects)
    await store.writeSnapshot(files.id, objects)
    return files
  })
}
