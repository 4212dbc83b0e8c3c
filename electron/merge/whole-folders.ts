import { type PathChange, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import { childOf, isAtOrUnder } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, type Difference, entryAt, stateOf, treeOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import type { Sketch } from './sketch.ts'

async function contentsOf(store: Store, snapshot: SnapshotId, folder: string): Promise<Difference[]> {
  return compare(store, emptyTree, treeOf(await entryAt(store, snapshot, folder)))
}

async function isEnvironment(store: Store, snapshot: SnapshotId, folder: string): Promise<boolean> {
  return (await store.readFolder(treeOf(await entryAt(store, snapshot, folder)))).has('pyvenv.cfg')
}

async function ignoresItself(store: Store, snapshot: SnapshotId, folder: string): Promise<boolean> {
  return (await store.readFolder(treeOf(await entryAt(store, snapshot, folder)))).get('.gitignore')?.ignored === true
}

async function wouldGoInPart(
  { store, now }: Sketch,
  folder: string,
  inverses: Map<string, PathChange[]>,
): Promise<boolean> {
  if (!(await ignoresItself(store, now, folder)) && !(await isEnvironment(store, now, folder))) return false
  return (await contentsOf(store, now, folder)).some(({ path, after }) => {
    const [run, present] = [inverses.get(childOf(folder, path)), stateOf(after)]
    return !run?.[0] || !present || !sameState(present, run[0].before) || run.at(-1)?.after.kind !== 'absent'
  })
}

/** What else ignores itself is the user's, of which a part is better than none. */
async function wouldReturnInPart({ store }: Sketch, folder: string, steps: readonly Transition[]): Promise<boolean> {
  for (const { before } of steps) {
    if (!(await isEnvironment(store, before, folder))) continue
    const contents = await contentsOf(store, before, folder)
    return contents.some(({ path, after }) => after?.kind === 'uncaptured' && !path.endsWith('__pycache__'))
  }
  return false
}

/**
 * Leaves as it is a folder that ignores itself, or a Python environment, unless all of it can go or come back. Half an
 * environment runs as the system's interpreter, and half a folder without its `.gitignore` gets committed.
 */
export async function keepFoldersWhole(
  sketch: Sketch,
  steps: readonly Transition[],
  inverses: Map<string, PathChange[]>,
): Promise<void> {
  for (const folder of [...inverses.keys()].sort()) {
    const run = inverses.get(folder)
    const [isThere, wasThere] = [run?.[0]?.before.kind === 'folder', run?.at(-1)?.after.kind === 'folder']
    if (isThere === wasThere) continue
    if (!(await (isThere ? wouldGoInPart(sketch, folder, inverses) : wouldReturnInPart(sketch, folder, steps))))
      continue
    for (const path of inverses.keys()) if (isAtOrUnder(path, folder)) inverses.delete(path)
    const reason = isThere
      ? 'Not all of it could be removed, so it was left whole.'
      : 'Not all of it was backed up. Make it again.'
    sketch.skipped.set(folder, reason)
  }
}
