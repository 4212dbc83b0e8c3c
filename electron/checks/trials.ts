import type { Breakage } from '../../shared/checks.ts'
import type { Db } from '../db/database.ts'
import { partyOf, planBranchMerge } from '../graph/branch-merge.ts'
import type { Store } from '../snapshots/store.ts'
import type { Ask, Checks } from './checks.ts'
import { mergedSubject, type Subject } from './subject.ts'

/** Enough for every pair of five branches. */
const mostPairs = 10

/** The merges into `target` that would be clean and yet fail, although each side passes. Each is yielded as it is found. */
export async function* findBreakages(
  { db, checks, store }: { readonly db: Db; readonly checks: Checks; readonly store: Store },
  target: Subject,
  branches: readonly Subject[],
  ask: Ask,
): AsyncGenerator<Breakage> {
  async function passes(subject: Subject): Promise<boolean> {
    // One that ran out of time is not stored, and must not be run for each trial.
    if (checks.stateOf(await checks.idOf(subject, ask.command))?.status === 'failed') return false
    return (await checks.runUnasked(subject, ask)).passed
  }

  /** Null where it conflicts, which the other forecast tells, or where the check comes to no result. */
  async function tryMerging(...sources: Subject[]): Promise<Breakage | 'passes' | null> {
    const ours = await partyOf(db, target.branch, target.version)
    const theirs = await Promise.all(sources.map(({ branch, version }) => partyOf(db, branch, version)))
    const { changes, conflicts } = await planBranchMerge(db, store, [ours, ...theirs], ask.signal)
    if (conflicts.length > 0) return null
    const taken = sources.map(({ branch }) => branch)
    const merged = await mergedSubject(store, [target.branch, ...taken], target.version.snapshot, changes)
    const { id: checkId, passed, conclusive } = await checks.runUnasked(merged, ask)
    if (passed) return 'passes'
    return conclusive ? { intoId: target.branch.id, branchIds: taken.map(({ id }) => id), checkId } : null
  }

  const sound: Subject[] = []
  for (const branch of branches) {
    const trial = (await passes(branch)) ? await tryMerging(branch) : null
    if (trial === 'passes') sound.push(branch)
    else if (trial && (await passes(target))) yield trial
  }

  // Attempts at one task will never both be merged.
  const areRivals = ({ branch: one }: Subject, { branch: other }: Subject): boolean =>
    one.groupId !== null && one.groupId === other.groupId
  const allPairs = sound.flatMap((later, index) => sound.slice(0, index).map((earlier) => [earlier, later] as const))
  const pairs = allPairs.filter(([one, other]) => !areRivals(one, other))
  // One run of them all spares a run for each pair.
  const together = sound.length > 2 && pairs.length === allPairs.length ? await tryMerging(...sound) : null
  if (together === 'passes') return
  let isExplained = false
  for (const pair of pairs.slice(0, mostPairs)) {
    const trial = await tryMerging(...pair)
    if (!trial || trial === 'passes') continue
    isExplained = true
    yield trial
  }
  if (together && !isExplained) yield together
}
