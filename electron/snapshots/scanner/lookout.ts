import { type FSWatcher, opendirSync } from 'node:fs'
import { childOf, onDisk } from '../paths.ts'
import { isOutOfReach, statOf } from '../disk.ts'
import { identityOf } from './entries.ts'

const foldersLookedAt = 16
const entriesLookedAt = 256

export interface Lookout {
  readonly stamp: string
  readonly watchers: FSWatcher[]
  readonly identities: string[]
  /** False when some folder could not be watched, and so must be looked at every time. */
  readonly watched: boolean
}

function firstNames(folder: string | Buffer, count: number): string[] {
  const names = []
  try {
    const directory = opendirSync(folder)
    try {
      for (let entry; names.length < count && (entry = directory.readSync());) names.push(entry.name)
    } finally {
      directory.closeSync()
    }
  } catch (error) {
    if (!isOutOfReach(error)) throw error
  }
  return names
}

/** Looks at the top of an ignored folder, which may be of any size, to be able to say later that it changed. */
export function lookInto(root: string, path: string, watch: (folder: string | Buffer) => FSWatcher | null): Lookout {
  const folders = [path]
  const watchers = []
  const identities = []
  let entries = 0
  let times = 0
  for (const folder of folders) {
    watchers.push(watch(onDisk(root, folder)))
    for (const name of firstNames(onDisk(root, folder), entriesLookedAt - entries)) {
      const stats = statOf(onDisk(root, childOf(folder, name)))
      entries++
      times += stats ? (stats.ctimeMs % 1e9) + stats.size : 0
      if (stats) identities.push(identityOf(stats))
      if (stats?.isDirectory() && folders.length < foldersLookedAt) folders.push(childOf(folder, name))
    }
  }
  return {
    stamp: `${entries} ${times}`,
    watchers: watchers.filter((watcher) => watcher !== null),
    identities,
    watched: !watchers.includes(null),
  }
}
