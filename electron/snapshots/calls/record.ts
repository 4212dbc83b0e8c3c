import type { Uncovered } from '../../../shared/files.ts'
import { type Replacement, snapshotWith } from '../apply.ts'
import { statOf } from '../disk.ts'
import { absent, largestWantedBytes, type PathChange, type SnapshotId, type Transition } from '../manifest.ts'
import { childOf, nameOf, onDisk } from '../paths.ts'
import type { Store } from '../store.ts'
import { compare, entryAt, stateOf, treeOf } from '../store/compare.ts'
import { emptyTree } from '../store/objects.ts'
import type { Tracker } from '../tracker.ts'
import { rebuildableAround } from './left-out.ts'
import { findMovedIn, type Provenance } from './moved-in.ts'
import { attribute, type Evidence } from './writers.ts'

/** A call as its revert is to see it. */
export interface CallRecord extends Transition {
  readonly changes: PathChange[]
  readonly unsure: string[]
  readonly uncovered: Uncovered[]
  concerns(this: void, path: string): boolean
}

/** Whether a revert writes `path` to keep what had to make way at `original`. */
export function isKeptBeside(path: string, original: string): boolean {
  return path.startsWith(original) && /^\.(moved-in|before)(-\d+)?(\/|$)/.test(path.slice(original.length))
}

/** A free name beside `path`, and the changes that put there what `source` has at `path`. */
async function copyBeside(
  store: Store,
  { before, after }: Transition,
  { source, path, ending }: { source: SnapshotId; path: string; ending: 'moved-in' | 'before' },
): Promise<{ name: string; copies: PathChange[] }> {
  let copy = `${path}.${ending}`
  for (let count = 2; (await entryAt(store, before, copy)) ?? (await entryAt(store, after, copy)); count++)
    copy = `${path}.${ending}-${count}`
  const entry = await entryAt(store, source, path)
  const inside = (await compare(store, emptyTree, treeOf(entry))).map(
    (it) => [childOf(copy, it.path), it.after] as const,
  )
  const copies = [[copy, entry] as const, ...inside].flatMap(([place, each]) => {
    const state = stateOf(each)
    return state ? [{ path: place, before: absent, after: state }] : []
  })
  return { name: nameOf(copy), copies }
}

/**
 * Two snapshots alone would have a revert delete what a call moved in, and miss what it grew beyond reach. This
 * amends them, so that every operation that takes the call back leaves each only copy in the workspace.
 */
export async function recordCall(
  tracker: Tracker,
  whole: Transition,
  provenance: Provenance,
  evidence: Evidence,
): Promise<CallRecord> {
  const { store, root } = tracker
  const { after: end, unsure, concerns } = await attribute(store, whole, evidence)
  const call = { before: whole.before, after: end }
  const uncovered = await rebuildableAround(tracker, whole.after, evidence.paths)
  for (const path of evidence.shared) {
    if ((await entryAt(store, whole.before, path)) ?? (await entryAt(store, whole.after, path))) continue
    uncovered.push({
      path,
      reason: 'Something else wrote it during a command, and it was gone before the next backup.',
    })
  }
  const amendments: Replacement[] = []
  const [outgrown, displaced] = [[] as PathChange[], [] as PathChange[]]
  const amended = (snapshot: SnapshotId, changes: Replacement[]): Promise<SnapshotId> | SnapshotId =>
    changes.length > 0 ? snapshotWith(store, snapshot, changes) : snapshot

  for (const { path, before, after } of await compare(store, call.before, call.after)) {
    if (before?.kind !== 'file' || !after) continue
    // No watch hears of a link that is made elsewhere, so the file would seem to have been replaced by a link.
    const isSameFile = provenance.departed?.paths.has(path) === false
    if (isSameFile && after.sharedInode && !before.sharedInode) amendments.push({ path, after: stateOf(after) })
    if (after.kind !== 'uncaptured' || (statOf(onDisk(root, path))?.size ?? 0) <= largestWantedBytes) continue
    const { name, copies } = await copyBeside(store, call, { source: call.before, path, ending: 'before' })
    outgrown.push(...copies)
    uncovered.push({
      path,
      reason: `It grew too large to back up. A revert leaves it, and restores what it held as ${name}.`,
    })
  }

  for (const { path, before } of await findMovedIn(
    tracker,
    call.before,
    await store.diff(call.before, call.after),
    provenance,
  )) {
    const movedHere = 'It was moved here, and may be the only copy. A revert'
    if (before.kind === 'absent') {
      amendments.push({ path, after: null })
      uncovered.push({ path, reason: `${movedHere} leaves it.` })
      continue
    }
    const { name, copies } = await copyBeside(store, call, { source: call.after, path, ending: 'moved-in' })
    displaced.push(...copies)
    uncovered.push({ path, reason: `${movedHere} keeps it as ${name}.` })
  }

  const [before, after] = [await amended(call.before, outgrown), await amended(call.after, amendments)]
  const changes = await store.diff(before, after)
  const paths = changes.map(({ path }) => path).filter((path) => unsure.has(path))
  return { before: await amended(before, displaced), after, changes, unsure: paths, uncovered, concerns }
}
