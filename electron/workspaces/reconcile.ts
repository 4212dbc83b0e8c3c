import { listProjects } from '../db/projects.ts'
import { getOrigin, listWorkspaces } from '../db/workspaces.ts'
import { vouchFor, withoutGitLocation } from '../git/run.ts'
import type { WorktreesContext } from './context.ts'
import { failCreation } from './create/create.ts'
import { pendingSteps, type Pending } from './save/pending.ts'
import { changeWorkspace } from './records.ts'
import { finishRemoval } from './save/remove.ts'
import { finishReset } from './save/reset.ts'
import { finishRestoring } from './save/restore.ts'
import { syncWithGit } from './projects/sync.ts'
import { emptyOldTrash } from './save/trash.ts'

/** One worktree's trouble is reported, and keeps neither the others nor the host from starting. */
async function attempt(ctx: WorktreesContext, description: string, work: Promise<void>): Promise<void> {
  ctx.background(description, work)
  await Promise.allSettled([work])
}

/** Finishes the removals, resets and undos that a crash cut short. It comes before anything else uses a worktree. */
export async function finishWorktreeSteps(ctx: WorktreesContext): Promise<void> {
  for (const { id, directory } of listWorkspaces(ctx.db)) if (getOrigin(ctx.db, id)) vouchFor(directory)
  for (const pending of pendingSteps(ctx)) await attempt(ctx, 'Finishing work on a worktree', finish(ctx, pending))
  // A removal that was still saving has taken nothing.
  for (const { id, status } of listWorkspaces(ctx.db))
    if (status === 'removing') changeWorkspace(ctx, id, { status: 'ready' })
}

/** At start-up: settles what the last host left running, and catches up with what happened in git meanwhile. */
export async function reconcileWorktrees(ctx: WorktreesContext): Promise<void> {
  for (const workspace of listWorkspaces(ctx.db)) {
    const { id, name, status, setup } = workspace
    changeWorkspace(ctx, id, { runCommandActive: false, runCommandFailed: false })

    if (setup === 'running') {
      changeWorkspace(ctx, id, {
        setup: 'failed',
        message: 'Its set-up failed: Pleach stopped while it ran. Retry it.',
      })
    }
    if (status === 'creating') {
      await attempt(
        ctx,
        `Clearing away ${name}`,
        failCreation(ctx, workspace, 'Pleach stopped before its files were there.'),
      )
    }
  }
  await Promise.all(
    listProjects(ctx.db).map(({ id, name }) => attempt(ctx, `Listing the worktrees of ${name}`, syncWithGit(ctx, id))),
  )
  ctx.background('Emptying old trash', emptyOldTrash(ctx))
}

async function finish(ctx: WorktreesContext, pending: Pending): Promise<void> {
  if (pending.step === 'remove') return finishRemoval(ctx, pending.saved)
  if (pending.step !== 'reset') return finishRestoring(ctx, pending)
  await finishReset(ctx, pending.saved, pending.target, withoutGitLocation(await ctx.environment()))
  const message = 'Its set-up failed: Pleach stopped during its reset, before any start command ran. Retry it.'
  changeWorkspace(ctx, pending.saved.workspaceId, { setup: 'failed', message })
}
