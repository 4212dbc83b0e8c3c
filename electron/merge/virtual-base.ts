import { snapshotWith } from '../snapshots/apply.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import { finish, resolvePlan } from './plan.ts'
import { resolveDispute } from './resolve.ts'
import type { Sketch } from './sketch.ts'

/**
 * A merge as the base of another. Where it conflicts it holds the markers, or its own base's file, so that the sides
 * conflict again unless they settled it alike.
 */
export async function asBase(sketch: Sketch): Promise<SnapshotId> {
  for (const [path, dispute] of sketch.disputes) {
    await resolveDispute(sketch, dispute, dispute.text ? 'markers' : 'keep')
    if (!dispute.text && dispute.kind !== 'rename') sketch.leaves.set(path, dispute.base)
  }
  const { changes } = await resolvePlan(await finish(sketch), { resolve: 'keep' })
  return snapshotWith(sketch.store, sketch.now, changes)
}
