import type { Db } from '../../db/database.ts'
import { planMerge } from '../../merge/merge.ts'
import { resolvePlan, type Plan } from '../../merge/plan.ts'
import type { PathChange, PathState } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import { blend, isSameToGit } from './blend.ts'
import type { Merge, Source } from './merges.ts'

/** What a merge wrote at `paths`, shared out among its sources: each one's changes start where the last one's end. */
export async function splitMerge(
  db: Db,
  store: Store,
  merge: Merge,
  paths: ReadonlySet<string>,
): Promise<PathChange[][]> {
  const [entry] = db.manifests.of(merge.commit.id)
  const written = entry?.changes.filter(({ path }) => paths.has(path)) ?? []
  if (!entry || written.length === 0 || merge.sources.length === 1) return [written]

  const ours = { id: 'before', label: 'before', snapshot: entry.before, parents: [merge.into] }
  const versions = new Map([...merge.ancestry, [ours.id, ours]])
  const plan = (sources: readonly Source[]): Promise<Plan> =>
    planMerge(store, { versions, ours, theirs: sources.map(({ versionId, label }) => ({ id: versionId, label })) })
  const statesIn = async (planned: Plan, resolve: 'keep' | 'take'): Promise<Map<string, PathState>> =>
    new Map((await resolvePlan(planned, { resolve })).changes.map(({ path, after }) => [path, after]))

  const lastWriter = new Map<string, number>()
  for (const [index, source] of merge.sources.entries()) {
    const { changes, conflicts } = await plan([source])
    for (const { path } of [...changes, ...conflicts]) lastWriter.set(path, index)
  }

  const reached = new Map<string, PathState>()
  const shares: PathChange[][] = []
  for (const index of merge.sources.keys()) {
    const soFar = await plan(merge.sources.slice(0, index + 1))
    const [kept, taken] = [await statesIn(soFar, 'keep'), await statesIn(soFar, 'take')]
    const share = []
    for (const { path, before: first, after: last } of written) {
      const [keep, take] = [kept.get(path) ?? first, taken.get(path) ?? first]
      // The last to write a path also gets whatever was done to resolve it. Before that, the result tells which side won.
      const isLast = index >= (lastWriter.get(path) ?? merge.sources.length - 1)
      const withTaken = isLast ? null : await blend(store, last, keep, take)
      const after = isLast ? last : withTaken && isSameToGit(withTaken, last) ? take : keep
      const before = reached.get(path) ?? first
      if (!isSameToGit(before, after)) share.push({ path, before, after })
      reached.set(path, after)
    }
    shares.push(share)
  }
  return shares
}
