import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { branches } from '../../db/branches.ts'
import type { Tracker } from '../../snapshots/tracker.ts'
import type { SessionsContext } from '../context.ts'
import { stopAndKeepQueue } from '../turns/stop.ts'

// Long enough for another session's ordinary tool call to end.
const patienceMs = 5000

/** Stops a branch's turn where the user has agreed to that, and otherwise refuses. */
export async function requireIdle(ctx: SessionsContext, branchId: string, stopRunning: boolean): Promise<void> {
  if (ctx.live.turnsOf(branchId).length === 0) return
  if (!stopRunning) {
    throw new PleachError(
      'BusyError',
      `A turn is still running on ${branches.get(ctx.db, branchId).label}. Wait for it, or stop it first.`,
    )
  }
  await stopAndKeepQueue(ctx, branchId)
}

/** Runs `job` while no turn can start on the branch. */
export async function holdBranch<Result>(
  ctx: SessionsContext,
  branchId: string,
  stopRunning: boolean,
  job: () => Promise<Result>,
): Promise<Result> {
  await requireIdle(ctx, branchId, stopRunning)
  return ctx.live.branchLocks.run(branchId, job)
}

/** Becomes the workspace's one writer, and answers with the function that ends that. */
export async function holdWorkspace(
  ctx: SessionsContext,
  workspace: Workspace,
  tracker: Tracker,
  stopRunning: boolean,
): Promise<() => void> {
  for (;;) {
    const patience = AbortSignal.timeout(patienceMs)
    try {
      return await tracker.lock(patience)
    } catch (error) {
      if (!patience.aborted) throw error
    }
    const writer = ctx.live.writers.get(workspace.id)
    if (writer && !stopRunning) {
      throw new PleachError(
        'BusyError',
        `Another session is running a command in ${workspace.name}. Wait for it, or stop it first.`,
      )
    }
    if (writer) await stopAndKeepQueue(ctx, writer)
  }
}
