import { absent, type PathState, type SnapshotId } from '../manifest.ts'
import { byPath, childOf } from '../paths.ts'
import type { Store } from '../store.ts'
import type { FolderEntry } from './folder-format.ts'
import { emptyTree } from './objects.ts'

/** A path whose entry differs in any way. An undefined entry is known to be absent. */
export interface Difference {
  readonly path: string
  readonly before: FolderEntry | undefined
  readonly after: FolderEntry | undefined
}

/** Null stands for "not captured". */
export function stateOf(entry: FolderEntry | undefined): PathState | null {
  if (!entry) return absent
  if (entry.kind === 'file') return { kind: 'file', blob: entry.id, mode: entry.mode }
  if (entry.kind === 'link') return { kind: 'link', blob: entry.id }
  return entry.kind === 'folder' ? { kind: 'folder', mode: entry.mode } : null
}

export function treeOf(entry: FolderEntry | undefined): string {
  return entry?.kind === 'folder' ? entry.id : emptyTree
}

/** The entry of `path`, or that of the uncaptured folder that hides it. */
export async function entryAt(store: Store, snapshot: SnapshotId, path: string): Promise<FolderEntry | undefined> {
  let entry: FolderEntry | undefined = { kind: 'folder', id: snapshot, mode: 0, ignored: false }
  for (const name of path.split('/')) {
    if (entry?.kind !== 'folder') return entry?.kind === 'uncaptured' ? entry : undefined
    entry = (await store.readFolder(entry.id)).get(name)
  }
  return entry
}

/** Reads only the folders that differ, and none that is uncaptured on either side. */
export async function compare(store: Store, from: SnapshotId, to: SnapshotId): Promise<Difference[]> {
  const differences: Difference[] = []
  const visit = async (folder: string, oldTree: string, newTree: string): Promise<void> => {
    const [older, newer] = await Promise.all([store.readFolder(oldTree), store.readFolder(newTree)])
    const deeper = []
    for (const name of new Set([...older.keys(), ...newer.keys()])) {
      const before = older.get(name)
      const after = newer.get(name)
      const alike = before?.kind === after?.kind && before?.mode === after?.mode && before?.ignored === after?.ignored
      if (alike && before?.id === after?.id) continue
      const path = childOf(folder, name)
      if (!alike || after?.kind !== 'folder') differences.push({ path, before, after })
      if (before?.kind === 'uncaptured' || after?.kind === 'uncaptured') continue
      if (treeOf(before) !== treeOf(after)) deeper.push(visit(path, treeOf(before), treeOf(after)))
    }
    await Promise.all(deeper)
  }
  if (from !== to) await visit('', from, to)
  return differences.sort(byPath)
}
