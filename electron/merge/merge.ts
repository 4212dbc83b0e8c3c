import { PleachError } from '../../shared/errors.ts'
import { type PathChange, sameState, type SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, stateOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { mergeBases } from './bases.ts'
import { Sketch } from './sketch.ts'
import { finish, type Plan, resolvePlan } from './plan.ts'
import { resolveDispute } from './resolve.ts'
import { mergeInto } from './three-way.ts'

/** The ancestry of the files, by version id. */
export type Versions = ReadonlyMap<string, { readonly snapshot: SnapshotId; readonly parents: readonly string[] }>

/** A version of the files, and the label of the branch that has it. */
export interface MergeSide {
  readonly id: string
  readonly label: string
}

export interface MergeRequest {
  readonly versions: Versions
  /** The target's files as they are now. */
  readonly ours: MergeSide
  readonly theirs: readonly MergeSide[]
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

async function sketchMerge(store: Store, { versions, ours, theirs, signal }: MergeRequest): Promise<Sketch> {
  const sketch = new Sketch(store, snapshotOf(versions, ours.id), ours.label, signal)
  const merged = [ours.id]
  for (const [index, { id, label: name }] of theirs.entries()) {
    // A conflict tells its sides apart by their labels.
    const namesakes = [ours, ...theirs.slice(0, index)].filter((side) => side.label === name).length
    const label = namesakes > 0 ? `${name} (${namesakes + 1})` : name
    const base = await baseSnapshot(sketch, versions, mergeBases(versions, merged, id))
    const snapshot = snapshotOf(versions, id)
    sketch.sources.push(snapshot)
    await mergeInto(sketch, { changes: await carriedChanges(sketch, base, snapshot, label), base, label })
    merged.push(id)
  }
  return sketch
}

/**
 * Several bases are merged into one, as git does. Where they conflict it holds the markers, or their own base's file,
 * so that the sides conflict again unless they settled it alike.
 */
async function baseSnapshot({ store, signal }: Sketch, versions: Versions, bases: string[]): Promise<SnapshotId> {
  const [first, ...others] = bases
  if (first === undefined) return emptyTree
  if (others.length === 0) return snapshotOf(versions, first)
  const theirs = others.map((id) => ({ id, label: 'another base' }))
  const sketch = await sketchMerge(store, { versions, ours: { id: first, label: 'one base' }, theirs, signal })
  for (const [path, dispute] of sketch.disputes) {
    await resolveDispute(sketch, dispute, dispute.text ? 'markers' : 'keep')
    if (!dispute.text && dispute.kind !== 'rename') sketch.leaves.set(path, dispute.base)
  }
  const { changes } = await resolvePlan(await finish(sketch), { resolve: 'keep' })
  return snapshotWith(store, sketch.now, changes)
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
