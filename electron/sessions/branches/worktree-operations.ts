import type { PlanOptions } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import { branches, branchesIn, type BranchRecord } from '../../db/branches.ts'
import { commits } from '../../db/commits.ts'
import { saveVersion } from '../../db/versions.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { presentVersion } from '../../operations/merge.ts'
import { makeLatest, newOperation, nextUndoOrder, operations, type OperationRecord } from '../../operations/undo-log.ts'
import { newId } from '../../system/ids.ts'
import { removeWorktree } from '../../workspaces/save/remove.ts'
import { resetWorktree } from '../../workspaces/save/reset.ts'
import { restoreWorktree } from '../../workspaces/save/restore.ts'
import type { SaveOptions } from '../../workspaces/save/save-first.ts'
import { forgetSaved, type SavedWorktree } from '../../workspaces/save/saved.ts'
import { findWorktree } from '../../workspaces/save/target.ts'
import type { SessionsContext } from '../context.ts'
import { stopAndKeepQueue } from '../turns/stop.ts'
import { announceBranch } from '../views.ts'
import { nearestWorkspace, workspaceOf } from './files.ts'
import { forecastSoon } from './forecast.ts'

interface Asked extends Omit<SaveOptions, 'onSaved'> {
  readonly directory: string
  readonly askedFrom: string
  readonly env?: Record<string, string>
}

/** Removes or resets a worktree once its turns have stopped. `record` runs when all is saved and nothing is destroyed yet. */
export async function saveThen(
  ctx: SessionsContext,
  kind: SavedWorktree['kind'],
  asked: Omit<Asked, 'askedFrom'>,
  record: (saved: SavedWorktree) => void,
): Promise<void> {
  const { id: workspaceId, projectId, directory } = await findWorktree(ctx, kind, asked.directory)
  const vacate = async (workspace: Workspace): Promise<void> => {
    await asked.vacate?.(workspace)
    await Promise.all(branchesIn(ctx.db, workspaceId).map(({ id }) => stopAndKeepQueue(ctx, id)))
    await ctx.live.verifications.get(workspaceId)
  }

  const versions: { id: string; snapshot: string }[] = []
  const onSaved = (saved: SavedWorktree): void => {
    record(saved)
    const { snapshot } = saved
    if (kind === 'reset' || !snapshot) return
    // Hand edits since the last turn become the branch's files, so that it stays mergeable without its worktree.
    for (const branch of branchesIn(ctx.db, saved.workspaceId).filter(({ versionId }) => versionId)) {
      const version = presentVersion({ branch, snapshot })
      saveVersion(ctx.db, branch.sessionId, version)
      branches.update(ctx.db, branch.id, { versionId: version.id })
      versions.push(version)
    }
  }
  const options = { onSaved, vacate, signal: asked.signal, env: asked.env }
  await (kind === 'remove' ? removeWorktree : resetWorktree)(ctx, directory, options)
  const store = await ctx.snapshots.store(projectId)
  for (const { id, snapshot } of versions) await store.keep(`${id}/version`, [snapshot])
  for (const { id } of branchesIn(ctx.db, workspaceId)) announceBranch(ctx, id)
}

async function undoably(
  ctx: SessionsContext,
  kind: SavedWorktree['kind'],
  asked: Asked,
): Promise<{ operationId: string }> {
  const id = newId()
  const { projectId } = getWorkspace(ctx.db, asked.askedFrom)
  // A reset that fails half-way is in the undo log too, which is how its work comes back.
  await saveThen(ctx, kind, asked, (saved) => {
    const workspace = getWorkspace(ctx.db, saved.workspaceId)
    const title = `${kind === 'remove' ? 'Removed' : 'Reset'} the worktree ${workspace.name}`
    operations.put(
      ctx.db,
      newOperation({
        id,
        projectId: workspace.projectId,
        workspaceId: asked.askedFrom,
        kind: `worktree-${kind}`,
        title,
        saved: [saved],
      }),
    )
  }).finally(() => ctx.events.emit('operations.changed', projectId, {}))
  return { operationId: id }
}

export function removeWorktreeUndoably(ctx: SessionsContext, asked: Asked): Promise<{ operationId: string }> {
  return undoably(ctx, 'remove', asked)
}

export function resetWorktreeUndoably(ctx: SessionsContext, asked: Asked): Promise<{ operationId: string }> {
  return undoably(ctx, 'reset', asked)
}

/** `undoFrom` says whose `undo` brings the worktree back. Pleach's own clean-up stays out of the parent's way. */
export async function discardBranch(
  ctx: SessionsContext,
  branchId: string,
  undoFrom: 'parent' | 'own',
): Promise<{ operationId: string | null }> {
  const { parentBranchId, label } = branches.get(ctx.db, branchId)
  if (!parentBranchId)
    throw new PleachError(
      'RefusedError',
      `Cannot discard ${label}: it is the session's own branch. Archive or delete the session.`,
    )
  await stopAndKeepQueue(ctx, branchId)
  const workspace = workspaceOf(ctx, branches.get(ctx.db, branchId))
  const asker = undoFrom === 'parent' ? await nearestWorkspace(ctx, branches.get(ctx.db, parentBranchId)) : workspace
  const result =
    workspace && asker
      ? await removeWorktreeUndoably(ctx, { directory: workspace.directory, askedFrom: asker.id })
      : { operationId: null }
  forecastSoon(ctx, announceBranch(ctx, branchId, { status: 'discarded', statusText: null }).sessionId)
  return result
}

/** The status of a branch that is open again: how its last turn ended. */
export function reopen(ctx: SessionsContext, branch: BranchRecord): void {
  const isClosed = branch.status === 'merged' || branch.status === 'discarded'
  const last = commits.find(ctx.db, branch.headId ?? '')?.status ?? 'done'
  announceBranch(
    ctx,
    branch.id,
    isClosed
      ? { status: branch.kind === 'sub-agent' && last !== 'running' ? last : 'idle', mergedInto: null }
      : undefined,
  )
  forecastSoon(ctx, branch.sessionId)
}

/** Undoes or redoes a removal or a reset. */
export async function flipWorktreeOperation(
  ctx: SessionsContext,
  operation: OperationRecord,
  undoes: boolean,
  options: PlanOptions,
): Promise<Outcome> {
  const { id, title, projectId } = operation
  if (operation.undone === undoes)
    throw new PleachError('NothingToDoError', `"${title}" is ${undoes ? 'already' : 'not'} undone.`)
  if (operation.expired)
    throw new PleachError(
      'ExpiredError',
      `"${title}" has expired and cannot be ${undoes ? 'undone' : 'redone'}. To keep backups longer, raise limits.keepDays.`,
    )
  // Its folder may be another worktree's by now.
  const isGone = ({ kind, workspaceId }: SavedWorktree): boolean =>
    kind === 'remove' && getWorkspace(ctx.db, workspaceId).status === 'removed'
  if (!undoes && operation.saved.some(isGone)) {
    operations.update(ctx.db, id, { undoOrder: null })
    throw new PleachError('NothingToDoError', `Cannot redo "${title}": the worktree has been removed since.`)
  }
  const outcome = { id, plan: id, parentIds: [], files: [], conflicts: [], skipped: [], projectId, operationId: id }
  if (options.dryRun)
    return { ...outcome, id: null, status: 'preview', text: `This would ${undoes ? 'undo' : 'redo'}: ${title}.` }

  const again: SavedWorktree[] = []
  for (const saved of operation.saved) {
    if (undoes || saved.kind === 'reset') {
      await Promise.all(branchesIn(ctx.db, saved.workspaceId).map((branch) => stopAndKeepQueue(ctx, branch.id)))
      await restoreWorktree(ctx, saved, (present) => {
        // After a failed attempt, the first save is the one that holds the user's work.
        operations.update(ctx.db, id, { displaced: operation.displaced ?? present })
      })
      for (const branch of branchesIn(ctx.db, saved.workspaceId)) reopen(ctx, branch)
    } else {
      await saveThen(ctx, 'remove', getWorkspace(ctx.db, saved.workspaceId), (latest) => {
        again.push(latest)
        operations.update(ctx.db, id, { saved: again, undone: false, undoOrder: null })
      })
    }
  }
  const { saved, displaced } = operations.get(ctx.db, id)
  const undoOrder = undoes ? nextUndoOrder(ctx.db, operation.workspaceId) : null
  operations.update(ctx.db, id, {
    undone: undoes,
    undoOrder,
    saved: displaced ? [displaced] : saved,
    displaced: undefined,
  })
  if (!undoes) makeLatest(ctx.db, id)
  if (displaced || !undoes) for (const spent of operation.saved) await forgetSaved(ctx, spent)
  ctx.events.emit('operations.changed', projectId, {})
  return { ...outcome, status: 'applied', text: `${undoes ? 'Undid' : 'Redid'}: ${title}.` }
}
