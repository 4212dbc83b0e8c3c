import { blobOf, modeOf, type PathState, type SnapshotId } from './manifest.ts'
import { ancestorsOf, childOf, nameOf, parentOf } from './paths.ts'
import type { Store } from './store.ts'
import { entryAt, stateOf, treeOf } from './store/compare.ts'
import { encodeFolder, type FolderEntry } from './store/folder-format.ts'
import { emptyTree, type GitObject } from './store/objects.ts'

export interface Replacement {
  readonly path: string
  /** Null stands for "not captured". */
  readonly after: PathState | null
  /** The entry that says whether it is ignored, and which file it shares with other names. */
  readonly like?: FolderEntry
}

/** What `snapshot` becomes with each of `paths` as `source` has it. A folder brings nothing that it holds. */
export async function snapshotTaking(
  store: Store,
  snapshot: SnapshotId,
  source: SnapshotId,
  paths: Iterable<string>,
): Promise<SnapshotId> {
  const changes = []
  for (const path of paths) {
    const like = await entryAt(store, source, path)
    changes.push({ path, after: stateOf(like), like })
  }
  return changes.length > 0 ? snapshotWith(store, snapshot, changes) : snapshot
}

/** What `snapshot` becomes through `changes`. A new path counts as ignored only in an ignored folder. */
export function snapshotWith(store: Store, snapshot: SnapshotId, changes: readonly Replacement[]): Promise<SnapshotId> {
  const changesIn = Map.groupBy(changes, ({ path }) => parentOf(path))
  const foldersIn = Map.groupBy(new Set(changes.flatMap(({ path }) => ancestorsOf(path))), parentOf)
  const objects: GitObject[] = []

  async function rebuild(folder: string, tree: string, isIgnored: boolean): Promise<string> {
    const listing = new Map(await store.readFolder(tree))
    for (const { path, after, like } of changesIn.get(folder) ?? []) {
      const old = listing.get(nameOf(path))
      const ignored = (like ?? old)?.ignored ?? isIgnored
      if (!after) listing.set(nameOf(path), { kind: 'uncaptured', id: '', mode: 0, ignored })
      else if (after.kind === 'absent') listing.delete(nameOf(path))
      else
        listing.set(nameOf(path), {
          kind: after.kind,
          id: blobOf(after) ?? treeOf(old),
          mode: modeOf(after) ?? 0,
          ignored,
          // Its inode is not known here, but taking this back must know that it has a new one.
          sharedInode: after.kind === 'file' && after.twin ? 1 : like?.sharedInode,
        })
    }
    for (const name of (foldersIn.get(folder) ?? []).map(nameOf)) {
      const entry = listing.get(name)
      if (entry?.kind !== 'folder') continue
      listing.set(name, { ...entry, id: await rebuild(childOf(folder, name), entry.id, entry.ignored) })
    }
    const object = encodeFolder(listing)
    if (object.id !== tree && object.id !== emptyTree) objects.push(object)
    return object.id
  }

  return store.gate.together(async () => {
    const result = await rebuild('', snapshot, false)
    await store.writeSnapshot(result, objects)
    return result
  })
}
