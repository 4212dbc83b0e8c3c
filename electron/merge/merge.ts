import { PleachError } from '../../shared/errors.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { type PathChange, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, stateOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { mergeBases, reachableFrom, type Versions } from './bases.ts'
import { finish, resolvePlan, type Plan } from './plan.ts'
import { withPulled } from './pulled.ts'
import { followRenamedFolders } from './renamed-folders.ts'
import { type Merging, Sketch } from './sketch.ts'
import { planRevert } from './take-back.ts'
import { mergeInto } from './three-way.ts'
import { asBase } from './virtual-base.ts'

/** A version of the files, and the label of the branch that has it. */
export interface MergeSide {
  readonly id: string
  readonly label: string
}

/** A merge's version, and what it wrote. */
export interface UndoneMerge {
  readonly id: string
  readonly steps: readonly Transition[]
}

interface Source extends MergeSide {
  /** What it did to the ignored files that are to come too. */
  readonly ignored?: readonly PathChange[]
  /** The undone merges between it and the target, either way. */
  readonly undone?: readonly UndoneMerge[]
}

export interface MergeRequest extends Merging {
  readonly versions: Versions
  /** The target's files as they are now. */
  readonly ours: MergeSide
  readonly theirs: readonly Source[]
  /** A checkout of the repository in which the versions have their heads. */
  readonly checkout?: string | null
  /** Whether a jump of the files made this version. */
  readonly isRewind?: (id: string) => boolean
  readonly signal?: AbortSignal
}

/** What merging each of `theirs` in turn would do to the files of `ours`. */
export async function planMerge(store: Store, request: MergeRequest): Promise<Plan> {
  return finish(await sketchMerge(store, request))
}

function snapshotOf(versions: Versions, id: string): SnapshotId {
  const version = versions.get(id)
  if (version) return version.snapshot
  throw new PleachError('NotFoundError', `Cannot merge: the files of version ${id} are not known.`)
}

/** Git follows no folders in a merge of bases. */
async function sketchMerge(store: Store, request: MergeRequest, isOfBases = false): Promise<Sketch> {
  const { versions, ours, theirs, repository, checkout, signal, isRewind = (): boolean => false } = request
  const sketch = new Sketch(store, snapshotOf(versions, ours.id), ours.label, signal, { repository })
  const merged = [ours.id]
  for (const [index, { id, label: name, ignored = [], undone = [] }] of theirs.entries()) {
    // A conflict tells its sides apart by their labels.
    const namesakes = [ours, ...theirs.slice(0, index)].filter((side) => side.label === name).length
    const label = namesakes > 0 ? `${name} (${namesakes + 1})` : name
    const snapshot = snapshotOf(versions, id)
    sketch.sources.push(snapshot)
    const bases = mergeBases(versions, merged, id)
    let base = await baseSnapshot(store, request, bases)
    // Once both sides have such a merge, its files are in the base, and its undo would prevail over the original work.
    const steps = undone.filter((it) => reachableFrom(versions, bases).has(it.id)).flatMap((it) => it.steps)
    if (steps.length > 0) {
      const back = await resolvePlan(await planRevert(store, steps, base, { signal }), { resolve: 'keep' })
      base = await snapshotWith(store, base, back.changes)
    }
    if (checkout)
      base = await withPulled(sketch, base, { checkout, versions, bases, ours: merged, theirs: id, isRewind })
    const carried = { changes: await carriedChanges(sketch, base, snapshot, label), base, label }
    const changes = isOfBases ? carried.changes : await followRenamedFolders(sketch, carried)
    await mergeInto(sketch, { changes: [...changes, ...ignored], base, label })
    merged.push(id)
  }
  return sketch
}

/** Several bases are merged into one, as git does. */
async function baseSnapshot(store: Store, request: MergeRequest, bases: string[]): Promise<SnapshotId> {
  const [first, ...others] = bases
  if (first === undefined) return emptyTree
  if (others.length === 0) return snapshotOf(request.versions, first)
  const theirs = others.map((id) => ({ id, label: 'another base' }))
  return asBase(await sketchMerge(store, { ...request, ours: { id: first, label: 'one base' }, theirs }, true))
}

/** A branch's changes since the base, without ignored files. What was not captured is listed. */
async function carriedChanges(
  sketch: Sketch,
  base: SnapshotId,
  theirs: SnapshotId,
  label: string,
): Promise<PathChange[]> {
  const changes = []
  for (const difference of await compare(sketch.store, base, theirs)) {
    const { path } = difference
    if ((difference.after ?? difference.before)?.ignored) continue
    const before = stateOf(difference.before)
    const after = stateOf(difference.after)
    if (!before || !after) {
      if (difference.after) sketch.skipped.set(path, `It is not backed up, so what ${label} did to it is not merged.`)
    } else if (!sameState(before, after) && (difference.after || !(await sketch.store.isIgnored(sketch.now, path)))) {
      changes.push({ path, before, after })
    }
  }
  return changes
}
