import { isDeepStrictEqual } from 'node:util'
import type { Clash } from '../../../shared/sessions.ts'
import { branches, branchesOf, type BranchRecord } from '../../db/branches.ts'
import { sessions } from '../../db/sessions.ts'
import { snapshotOf, versionsOf } from '../../db/versions.ts'
import { toFileChanges } from '../../operations/manifests.ts'
import { presentVersion } from '../../operations/merge.ts'
import { planMerge } from '../../merge/merge.ts'
import type { PathChange } from '../../snapshots/manifest.ts'
import type { SessionsContext } from '../context.ts'
import { announceBranch, projectIdOf } from '../views.ts'
import { presentFiles } from './files.ts'

const quietMs = 1500

/** What a branch changed since it started: up to its files as they are now, or as last saved. */
export async function changesOnBranch(
  ctx: SessionsContext,
  branch: BranchRecord,
  upTo: 'present' | 'saved',
): Promise<PathChange[]> {
  if (!branch.startVersionId) return []
  const store = await ctx.snapshots.store(projectIdOf(ctx, branch))
  const latest = upTo === 'present' ? await presentFiles(ctx, branch) : snapshotOf(ctx.db, branch.versionId)
  return store.diff(snapshotOf(ctx.db, branch.startVersionId), latest)
}

/** Schedules trial merges for a session, at most one round every so often however busy its agents are. */
export function forecastSoon(ctx: SessionsContext, sessionId: string): void {
  const { forecastTimers, forecastLocks, shutdown } = ctx.live
  if (forecastTimers.has(sessionId) || shutdown.signal.aborted) return
  const run = (): void => {
    const round = forecastLocks.run(sessionId, () => {
      forecastTimers.delete(sessionId)
      return forecast(ctx, sessionId)
    })
    ctx.background('Forecasting conflicts', round)
  }
  forecastTimers.set(sessionId, setTimeout(run, quietMs).unref())
}

function isOpen(branch: BranchRecord): boolean {
  return (
    (branch.kind === 'sub-agent' || branch.kind === 'fork') &&
    branch.status !== 'merged' &&
    branch.status !== 'discarded'
  )
}

async function forecast(ctx: SessionsContext, sessionId: string): Promise<void> {
  const isMoot = (): boolean => ctx.live.shutdown.signal.aborted || !sessions.find(ctx.db, sessionId)
  if (isMoot()) return
  const open = branchesOf(ctx.db, sessionId).filter(isOpen)
  const { projectId } = sessions.get(ctx.db, sessionId)
  const clashes = open.length > 0 ? await findClashes(ctx, projectId, open, isMoot) : []
  if (isMoot() || isDeepStrictEqual(clashes, ctx.live.clashes.get(sessionId) ?? [])) return
  ctx.live.clashes.set(sessionId, clashes)
  ctx.events.emit('forecast.changed', projectId, { sessionId, clashes })
}

async function findClashes(
  ctx: SessionsContext,
  projectId: string,
  open: readonly BranchRecord[],
  isMoot: () => boolean,
): Promise<Clash[]> {
  const store = await ctx.snapshots.store(projectId)
  const sides = new Map<string, { branch: BranchRecord; version: ReturnType<typeof presentVersion> }>()
  for (const id of new Set(open.flatMap((branch) => [branch.id, branch.parentBranchId ?? branch.id]))) {
    if (isMoot()) return []
    const branch = branches.get(ctx.db, id)
    sides.set(id, { branch, version: presentVersion({ branch, snapshot: await presentFiles(ctx, branch) }) })
  }
  const versions = versionsOf(ctx.db, open[0]?.sessionId ?? '')
  for (const { version } of sides.values()) versions.set(version.id, version)

  const clashes: Clash[] = []
  const earlier: { branch: BranchRecord; paths: Set<string> }[] = []
  for (const { branch, version } of sides.values().filter((side) => isOpen(side.branch))) {
    if (isMoot()) return []
    const files = toFileChanges(await store.diff(snapshotOf(ctx.db, branch.startVersionId), version.snapshot))
    if (!isMoot() && !isDeepStrictEqual(files, branch.files)) announceBranch(ctx, branch.id, { files })
    const paths = new Set(files.map(({ path }) => path))
    // Attempts at one task are rivals that will never both be merged, and siblings that share no path are not tried.
    const siblings = earlier.filter(
      (other) =>
        other.branch.parentBranchId === branch.parentBranchId &&
        !(branch.groupId && branch.groupId === other.branch.groupId) &&
        !paths.isDisjointFrom(other.paths),
    )
    earlier.push({ branch, paths })
    for (const otherId of paths.size > 0 ? [branch.parentBranchId, ...siblings.map((other) => other.branch.id)] : []) {
      const other = sides.get(otherId ?? '')
      if (!other || isMoot()) continue
      const { conflicts } = await planMerge(store, {
        versions,
        ours: { id: other.version.id, label: other.branch.label },
        signal: ctx.live.shutdown.signal,
        theirs: [{ id: version.id, label: branch.label }],
      })
      if (conflicts.length > 0)
        clashes.push({ branchId: branch.id, otherBranchId: other.branch.id, paths: conflicts.map(({ path }) => path) })
    }
  }
  return clashes
}
