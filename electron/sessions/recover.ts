import { messageOf } from '../../shared/errors.ts'
import { branches } from '../db/branches.ts'
import { commits, type CommitRecord } from '../db/commits.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { finishEntry, journal } from '../operations/journal.ts'
import { manifestOf, saveManifestEntry } from '../operations/manifests.ts'
import { operations } from '../operations/undo-log.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import { settleMerges } from './changes/settle.ts'
import { scheduleCleanUp } from '../storage/clean-up.ts'
import type { SessionsContext } from './context.ts'
import { closeTurn } from './turns/commit.ts'
import { noteEnding } from './turns/notices.ts'

/** Finishes what a killed host left open. One project that cannot be reached is reported, and does not keep the others closed. */
export async function recover(ctx: SessionsContext): Promise<void> {
  const { db } = ctx
  for (const entry of journal.where(db, 'true ORDER BY rowid')) {
    // A failed operation keeps its entry when its writes cannot be taken back either, and the user may have gone on.
    if (branches.find(db, entry.commit.branchId)?.headId !== entry.commit.previousHeadId) {
      journal.delete(db, entry.id)
      continue
    }
    const finishing = ctx.snapshots.store(entry.projectId).then((store) => finishEntry(db, store, entry))
    ctx.background(`Finishing "${entry.commit.title}" after a crash`, finishing)
    await Promise.allSettled([finishing])
  }
  for (const commit of commits.where(db, "status = 'running'")) await closeInterrupted(ctx, commit)
  for (const branch of branches.where(
    db,
    "data ->> 'status' IN ('queued', 'running', 'waiting') OR json_array_length(data, '$.queue') > 0",
  )) {
    // What leaves the queue unsent is returned to the draft.
    branches.update(db, branch.id, { status: 'interrupted', statusText: null, queue: [] })
  }
  if (operations.where(db, "data ->> 'unsettled' LIMIT 1").length > 0) await settleMerges(ctx)
  scheduleCleanUp(ctx)
}

async function closeInterrupted(ctx: SessionsContext, commit: CommitRecord): Promise<void> {
  if (commit.kind !== 'turn') return void commits.update(ctx.db, commit.id, { status: 'interrupted' })
  let snapshot: SnapshotId | null = null
  let error: string | null = null
  try {
    snapshot = await closeManifest(ctx, commit)
  } catch (cause) {
    error = `Pleach stopped during this turn, and the files could not be read afterwards, so a revert may miss its last call. ${messageOf(cause)}`
  }
  commits.update(ctx.db, commit.id, { previewRevert: true })
  const closed = closeTurn(ctx, commit.id, { status: 'interrupted', error, snapshot, uncovered: [] })
  noteEnding(ctx, { ...closed, error: error ?? `Pleach stopped during "${commit.title}".` }, 'failed')
}

/** Gives the call that was writing its "after": the files as they are now. */
async function closeManifest(ctx: SessionsContext, commit: CommitRecord): Promise<SnapshotId | null> {
  if (!commit.workspaceId || !operations.find(ctx.db, commit.id)) return null
  const tracker = await ctx.snapshots.tracker(getWorkspace(ctx.db, commit.workspaceId))
  const keep = async (include: readonly string[]): Promise<SnapshotId> => {
    const snapshot = await tracker.snapshot(include)
    await tracker.store.keep(`${commit.id}/${snapshot}`, [snapshot])
    return snapshot
  }
  for (const [position, entry] of manifestOf(ctx.db, commit.id).entries()) {
    if (entry.after) continue
    const after = await keep(entry.include)
    saveManifestEntry(ctx.db, commit.id, position, {
      ...entry,
      after,
      changes: await tracker.store.diff(entry.before, after),
    })
  }
  return keep([])
}
