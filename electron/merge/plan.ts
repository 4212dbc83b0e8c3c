import { compact } from 'es-toolkit'
import type { Conflict, FileDiff, Resolution, Resolutions, Uncovered } from '../../shared/files.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import { byPath, isAtOrUnder, parentOf } from '../snapshots/paths.ts'
import { conflictOf, offeredSides, sideOf } from './conflicts.ts'
import { asLeaf, type Dispute, type Sketch } from './sketch.ts'
import { resolveCollision, resolveDispute } from './resolve.ts'
import { shapeOf } from './shape.ts'

/** What an operation would do to the files. Making one writes nothing in the workspace. */
export interface Plan {
  /** The clean changes, from the present to the target. */
  readonly changes: PathChange[]
  readonly conflicts: Conflict[]
  /** What the operation leaves alone although it concerns it. */
  readonly skipped: Uncovered[]
  /** What `resolvePlan` works from. */
  readonly sketch: Sketch
  readonly unsure?: Unsure
}

/** The changes that a plan takes back although they may be the user's. */
interface Unsure {
  readonly paths: readonly string[]
  /** The plan that leaves these of them as they are. */
  keeping(paths: ReadonlySet<string>): Promise<Plan>
}

function skippedBy({ skipped }: Sketch): Uncovered[] {
  return Array.from(skipped, ([path, reason]) => ({ path, reason })).sort(byPath)
}

export async function finish(sketch: Sketch): Promise<Plan> {
  const { changes, collisions } = await shapeOf(sketch)
  const collides = (path: string): boolean => collisions.some(({ paths }) => isAtOrUnder(path, paths[0]))
  // The rounds of a revert may disagree on the way, and still end where they began.
  const isOpen = (dispute: Dispute): boolean => offeredSides(dispute).length > 1 && !dispute.paths.some(collides)
  const disputes = new Set(sketch.disputes.values().filter(isOpen))
  const conflicts = []
  for (const dispute of [...collisions, ...disputes]) conflicts.push(await conflictOf(sketch, dispute))
  return { changes, conflicts: conflicts.sort(byPath), skipped: skippedBy(sketch), sketch }
}

/** The plan, with more that it leaves alone. A path that has several reasons gets them all. */
export function withSkipped(plan: Plan, more: readonly Uncovered[]): Plan {
  const sketch = more.length > 0 ? plan.sketch.copy() : plan.sketch
  for (const { path, reason } of more) sketch.skipped.set(path, compact([sketch.skipped.get(path), reason]).join('; '))
  const { unsure } = plan
  return {
    ...plan,
    sketch,
    skipped: skippedBy(sketch),
    unsure: unsure && { ...unsure, keeping: async (paths) => withSkipped(await unsure.keeping(paths), more) },
  }
}

/** The plan with the user's choices made. The conflicts that they do not cover remain. */
export async function resolvePlan(plan: Plan, { resolve, resolutions = {} }: Resolutions): Promise<Plan> {
  const choiceFor = (path: string): Resolution | undefined =>
    Object.hasOwn(resolutions, path) ? resolutions[path] : resolve
  if (!plan.conflicts.some(({ path }) => choiceFor(path))) return plan
  const sketch = plan.sketch.copy()
  const { collisions } = await shapeOf(sketch)
  for (const { path } of plan.conflicts) {
    const choice = choiceFor(path)
    if (!choice) continue
    const collision = collisions.find(({ paths }) => paths[0] === path)
    const dispute = sketch.disputes.get(path)
    if (collision) await resolveCollision(sketch, collision, choice)
    else if (dispute) await resolveDispute(sketch, dispute, choice)
  }
  return finish(sketch)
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
