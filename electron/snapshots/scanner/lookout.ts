import type { Stats } from 'node:fs'
import { firstEntriesIn, statOf } from '../disk.ts'
import { childOf, onDisk } from '../paths.ts'
import { type Folder, type LeftOut, stampOf, type Uncaptured, uncaptured } from './entries.ts'
import type { Pass } from './pass.ts'

const foldersLookedAt = 16
const entriesLookedAt = 256

/** A folder that is left out, or something in one. It may be of any size, so only its top tells later that it changed. */
export function lookOutFor(
  { root, inventory, watches }: Pass,
  parent: Folder,
  name: string,
  stats: Stats,
  { reason, expendable }: LeftOut,
): Uncaptured {
  // An ignored folder may have thousands of folders at its top, so those get no lookout of their own.
  if (parent.leftOut || !stats.isDirectory()) return { ...uncaptured(reason, true, stampOf(stats)), expendable }
  const path = childOf(parent.path, name)
  const onChange = (): void => {
    inventory.report(path, reason)
    inventory.mark(parent, name)
  }
  const folders = [path]
  const watchers = []
  let [entries, times] = [0, 0]
  for (const folder of folders) {
    const watcher = watches.add(onDisk(root, folder), onChange)
    if (watcher) watchers.push(watcher)
    else inventory.mark(parent, name)
    for (const { name: inner } of firstEntriesIn(onDisk(root, folder), entriesLookedAt - entries)) {
      entries++
      const found = statOf(onDisk(root, childOf(folder, inner)))
      if (!found) continue
      times += (found.ctimeMs % 1e9) + found.size
      if (found.isDirectory() && folders.length < foldersLookedAt) folders.push(childOf(folder, inner))
    }
  }
  return { ...uncaptured(reason, true, `${entries} ${times}`), watchers, expendable }
}
