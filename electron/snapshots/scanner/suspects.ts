import { childOf, onDisk } from '../paths.ts'
import { statOf } from '../disk.ts'
import { type Folder, isLeaf, isUnchanged, modeIn } from './entries.ts'
import { namesOf } from './listing.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'

export interface Suspect {
  readonly folder: Folder
  readonly name: string
}

/** Walks the watched folders for entries that may differ from what is known. It changes nothing, so snapshots go on. */
export async function findSuspects(root: string, top: Folder): Promise<Suspect[]> {
  const suspects = []
  const folders = [top]
  for (const folder of folders) {
    if (!folder.watcher) continue
    for (const name of new Set([...(namesOf(folder, onDisk(root, folder.path)) ?? []), ...folder.entries.keys()])) {
      if (shouldMakeWay()) await makeWay()
      if (folder.gone) break
      const entry = folder.entries.get(name)
      if (entry?.kind === 'uncaptured') continue
      const stats = statOf(onDisk(root, childOf(folder.path, name)))
      if (stats && isLeaf(entry) && isUnchanged(entry, stats)) continue
      if (entry?.kind === 'folder' && stats?.isDirectory() && entry.mode === modeIn(stats)) folders.push(entry)
      else suspects.push({ folder, name })
    }
  }
  return suspects
}
