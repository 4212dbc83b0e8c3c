import { memoize } from 'es-toolkit'
import type { PathChange, SnapshotId, Transition } from '../snapshots/manifest.ts'
import { ancestorsOf } from '../snapshots/paths.ts'
import { entryAt, treeOf } from '../snapshots/store/compare.ts'
import type { Sketch } from './sketch.ts'

/** Of PostgreSQL, MySQL, MongoDB, and LevelDB or RocksDB. */
const markers = ['PG_VERSION', 'ibdata1', 'WiredTiger', 'CURRENT']

/** The paths that make up the ignored database of which `path` is a part. The first names it. */
function databaseFinder({ store, now }: Sketch): (path: string) => Promise<string[]> {
  const isDatabase = memoize(async (folder: string): Promise<boolean> => {
    const listing = await store.readFolder(treeOf(await entryAt(store, now, folder)))
    return markers.some((name) => listing.get(name)?.ignored)
  })
  return async (path) => {
    for (const folder of ancestorsOf(path)) if (await isDatabase(folder)) return [folder]
    const file = /^(.*\.(?:db|sqlite3?))(?:-wal|-shm|-journal)?$/s.exec(path)?.[1]
    if (!file || !(await store.isIgnored(now, file))) return []
    return [file, `${file}-wal`, `${file}-journal`]
  }
}

async function hasOtherWriters(
  { store, now }: Sketch,
  steps: readonly Transition[],
  parts: string[],
): Promise<boolean> {
  const stateIn = async (snapshot: SnapshotId): Promise<string> =>
    (await Promise.all(parts.map(async (path) => (await entryAt(store, snapshot, path))?.id))).join()
  let expected = await stateIn(now)
  for (const step of steps.toReversed()) {
    const [before, after] = [await stateIn(step.before), await stateIn(step.after)]
    if (before === after) continue
    if (after !== expected) return true
    expected = before
  }
  return false
}

/** A database's files only make sense together, so none goes back if any was written outside the steps. */
export async function leaveUsedDatabases(
  sketch: Sketch,
  steps: readonly Transition[],
  inverses: Map<string, PathChange[]>,
): Promise<void> {
  const partsOf = databaseFinder(sketch)
  const isUsed = new Map<string, boolean>()
  for (const path of inverses.keys()) {
    const parts = await partsOf(path)
    const [name] = parts
    if (name === undefined) continue
    if (!isUsed.has(name)) isUsed.set(name, await hasOtherWriters(sketch, steps, parts))
    if (!isUsed.get(name)) continue
    inverses.delete(path)
    sketch.skipped.set(name, 'It is a database that has been written since, so it was left whole.')
  }
}
