import { once } from 'es-toolkit'
import { type PathChange, sameState, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { compare, type Difference, stateOf } from '../snapshots/store/compare.ts'
import { emptyTree } from '../snapshots/store/objects.ts'

/** The names that each file with hard links has in a snapshot. */
async function namesByInode(store: Store, snapshot: SnapshotId): Promise<Map<number | undefined, Difference[]>> {
  const linked = (await compare(store, emptyTree, snapshot)).filter(({ after }) => after?.sharedInode)
  return Map.groupBy(linked, ({ after }) => after?.sharedInode)
}

/** The changes that take back one step, with what it did to hard links. `differences` lead from its end to its start. */
export async function inverseOf(
  store: Store,
  step: Transition,
  differences: readonly Difference[],
): Promise<PathChange[]> {
  const unlinked = ({ before, after }: Difference): boolean => before?.sharedInode !== after?.sharedInode
  const changed = new Set(differences.filter(unlinked).map(({ path }) => path))
  const names = once(() => namesByInode(store, step.before))
  const changes = []
  for (const difference of differences) {
    const { path } = difference
    const before = stateOf(difference.before)
    let after = stateOf(difference.after)
    if (!before || !after || sameState(before, after)) continue
    if (after.kind === 'file' && unlinked(difference)) {
      if (difference.before?.sharedInode) after = { ...after, apart: true }
      const twins = (difference.after?.sharedInode && (await names()).get(difference.after.sharedInode)) || []
      const twin = (twins.find((each) => !changed.has(each.path)) ?? twins[0])?.path
      if (twin && twin !== path) after = { ...after, twin }
    }
    changes.push({ path, before, after })
  }
  return changes
}
