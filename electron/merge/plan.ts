import type { Conflict, FileDiff, Resolution, Resolutions, Uncovered } from '../../shared/files.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import { byPath, isAtOrUnder, parentOf } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { conflictOfCollision, conflictOfDispute, sideOf } from './conflicts.ts'
import { asLeaf, copyDraft, type Draft } from './draft.ts'
import { resolveCollision, resolveDispute } from './resolve.ts'
import { shapeOf } from './shape.ts'

/** What an operation would do to the files. Making one writes nothing in the workspace. */
export interface Plan {
  /** The clean changes, from the present to the target. */
  readonly changes: PathChange[]
  readonly conflicts: Conflict[]
  /** What the operation leaves alone although it concerns it. */
  readonly skipped: Uncovered[]
  /** What `resolvePlan` works from; only a plan with conflicts has it. */
  readonly draft?: Draft
}

export async function finish(draft: Draft): Promise<Plan> {
  const { changes, collisions } = await shapeOf(draft)
  const conflicts = collisions.map(conflictOfCollision)
  for (const [path, dispute] of draft.disputes) {
    if (collisions.some((collision) => isAtOrUnder(path, collision.path))) continue
    conflicts.push(await conflictOfDispute(draft.store, path, dispute))
  }
  const skipped = Array.from(draft.skipped, ([path, reason]) => ({ path, reason })).sort(byPath)
  return conflicts.length > 0
    ? { changes, conflicts: conflicts.sort(byPath), skipped, draft }
    : { changes, conflicts, skipped }
}

/** The plan with the user's choices made. The conflicts that they do not cover remain. */
export async function resolvePlan(store: Store, plan: Plan, { resolve, resolutions = {} }: Resolutions): Promise<Plan> {
  const choiceFor = (path: string): Resolution | undefined =>
    Object.hasOwn(resolutions, path) ? resolutions[path] : resolve
  if (!plan.draft || !plan.conflicts.some(({ path }) => choiceFor(path))) return plan
  const draft = { ...copyDraft(plan.draft), store }
  const { collisions } = await shapeOf(draft)
  for (const { path } of plan.conflicts) {
    const choice = choiceFor(path)
    if (!choice) continue
    const collision = collisions.find((each) => each.path === path)
    await (collision ? resolveCollision(draft, collision, choice) : resolveDispute(draft, path, choice))
  }
  return finish(draft)
}

/** Files and links, and the folders that their contents do not speak for. */
export function toFileDiffs(changes: readonly PathChange[]): FileDiff[] {
  const filled = new Set(changes.map(({ path }) => parentOf(path)))
  return changes.flatMap(({ path, ...states }) => {
    const isImplied = filled.has(path) && states.before.kind !== states.after.kind
    const before = sideOf(isImplied ? asLeaf(states.before) : states.before)
    const after = sideOf(isImplied ? asLeaf(states.after) : states.after)
    if (!before && !after) return []
    return [{ path, change: !before ? 'added' : !after ? 'deleted' : 'modified', before, after }]
  })
}
