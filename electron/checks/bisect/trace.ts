import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { netChanges } from '../../graph/manifests.ts'
import { View } from '../../graph/marks.ts'
import { reachableFrom } from '../../merge/bases.ts'
import { subjectOf } from '../../operations/proposal.ts'
import { snapshotWith } from '../../snapshots/apply.ts'
import type { Store } from '../../snapshots/store.ts'
import { pointsOfOthers, pointsTo, type Point } from './points.ts'
import type { Prober } from './prober.ts'
import { findBreak } from './search.ts'

/** The step at which the check began to fail. */
export interface Break {
  readonly passing: Point
  readonly failing: Point
  /** Null for a hand edit. */
  readonly by: CommitRecord | null
  /** The first commit after a hand edit, or the one during which it was made. */
  readonly next: CommitRecord | null
  /** Set for a merge whose branches each pass alone. */
  readonly eachPasses?: boolean
}

interface Tracing {
  readonly db: Db
  readonly store: Store
  readonly prober: Prober
  readonly workspaceId: string | null
  /** How the commits stand at the end of this line, and of those that it was merged into. */
  readonly views: readonly View[]
}

/** Follows a line whose last point fails back to its break. Null if no point passes. */
export async function trace(tracing: Tracing, line: readonly Point[]): Promise<Break | null> {
  const { prober, views } = tracing
  const points = await prober.distinct(line)
  for (;;) {
    const step = await findBreak(points, prober.passes)
    if (!step) return null
    const failing = step[1]
    // The last point with the files that pass.
    const passing = line[line.indexOf(failing) - 1] ?? step[0]
    const next = line.slice(line.indexOf(failing)).find(({ after }) => after?.id !== passing.after?.id)?.after ?? null
    const isTakenBack = ({ id }: CommitRecord): boolean =>
      !prober.without.has(id) && views.some((view) => view.isReverted(id))
    const coarse = { passing, failing, by: failing.by, next }
    const found = coarse.by && isTakenBack(coarse.by) ? coarse : await narrow(tracing, coarse)
    if (found?.by && isTakenBack(found.by)) prober.without.set(found.by.id, found.by)
    else if (found) return found
  }
}

/** Null if the search must start over, because it has left out another commit. */
async function narrow(tracing: Tracing, found: Break): Promise<Break | null> {
  const { by } = found
  if (!by) return amongOthers(tracing, found)
  if (by.kind === 'merge') return withinMerge(tracing, found, by)
  if (by.kind === 'turn') return withinTurn(tracing, found, by)
  // A redo brings back the fault of the turn that it is about.
  const subject = subjectOf(tracing.db, by)
  return by.marks[subject.id]?.reverted === false ? { ...found, by: subject } : found
}

async function amongOthers({ db, prober, workspaceId }: Tracing, found: Break): Promise<Break> {
  const { passing, failing, next } = found
  const others = pointsOfOthers(db, next?.workspaceId ?? workspaceId, passing, next?.createdAt ?? Date.now())
  const step = await findBreak(await prober.distinct([passing, ...others, failing]), prober.passes)
  return step ? { passing: step[0], failing: step[1], by: step[1].by, next } : found
}

/** The user may have saved a file between two of the turn's calls. */
async function withinTurn({ db, store, prober }: Tracing, found: Break, turn: CommitRecord): Promise<Break> {
  const manifest = db.manifests.of(turn.id).filter(({ late }) => !late)
  if (!manifest[0] || manifest.some(({ after }) => !after)) return found
  const own = { ...found.failing, snapshot: await snapshotWith(store, manifest[0].before, netChanges(manifest)) }
  return (await prober.passes(own)) ? { ...found, passing: own, by: null, next: turn } : { ...found, failing: own }
}

async function withinMerge(tracing: Tracing, found: Break, merge: CommitRecord): Promise<Break | null> {
  const { db, prober, views } = tracing
  const [ours = '', ...theirs] = db.versions.get(merge.id).parents
  const known = reachableFrom(new Map(db.versions.of(merge.sessionId).map((each) => [each.id, each])), [ours])
  const leftOut = prober.without.size
  let eachPasses = true
  for (const id of theirs) {
    const line = pointsTo(db, merge.sessionId, db.versions.get(id), known)
    const tip = line.at(-1)
    if (!tip || (await prober.passes(tip))) continue
    eachPasses = false
    const inside = {
      views: [...views, new View(db, tip.after?.id ?? null)],
      workspaceId: tip.after?.workspaceId ?? null,
    }
    const inner = await trace({ ...tracing, ...inside }, line)
    if (prober.without.size > leftOut) return null
    if (inner) return inner
  }
  return { ...found, eachPasses }
}
