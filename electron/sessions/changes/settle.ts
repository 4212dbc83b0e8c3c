import { branches, branchesIn, type BranchRecord } from '../../db/branches.ts'
import { commits } from '../../db/commits.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { operations, type OperationRecord } from '../../operations/undo-log.ts'
import { restoreWorktree } from '../../workspaces/save/restore.ts'
import { workspaceOf } from '../branches/files.ts'
import { reopen, saveThen } from '../branches/worktree-operations.ts'
import type { SessionsContext } from '../context.ts'
import { announceBranch } from '../views.ts'

/**
 * The second half of a merge and of its undo: its sub-agents' worktrees go, or come back. The files are already
 * right by then, so a failure here is reported without failing the operation, and start-up tries again after a kill.
 */
export function settleMerges(ctx: SessionsContext): Promise<void> {
  const { db } = ctx
  return ctx.live.settlements.run('merges', async () => {
    for (const operation of operations.where(db, "data ->> 'unsettled'")) {
      for (const { branchId, label } of commits.find(db, operation.id)?.merged ?? []) {
        const branch = branches.find(db, branchId)
        if (!branch) continue
        const settling = operation.undone ? bringBack(ctx, operation, branch) : retire(ctx, operation, branch)
        ctx.background(`Tidying the worktree of ${label}`, settling)
        await Promise.allSettled([settling])
      }
      // An undo or a redo that came meanwhile has its own round to make.
      if (operations.find(db, operation.id)?.undone === operation.undone)
        operations.update(db, operation.id, { unsettled: false })
      ctx.events.emit('operations.changed', operation.projectId, {})
    }
  })
}

function descendsFrom(ctx: SessionsContext, branchId: string, ancestorId: string): boolean {
  const { parentBranchId } = branches.get(ctx.db, branchId)
  return parentBranchId !== null && (parentBranchId === ancestorId || descendsFrom(ctx, parentBranchId, ancestorId))
}

async function retire(ctx: SessionsContext, operation: OperationRecord, branch: BranchRecord): Promise<void> {
  const { db } = ctx
  const merge = commits.get(db, operation.id)
  const isBusy = ({ id }: BranchRecord): boolean => ctx.live.turnsOf(id).length > 0
  if (merge.only === 'context' || branch.kind !== 'sub-agent' || descendsFrom(ctx, merge.branchId, branch.id)) return
  if (isBusy(branch) || !merge.parentIds.includes(branch.headId ?? '')) return
  announceBranch(ctx, branch.id, { status: 'merged', statusText: null, mergedInto: merge.branchId })
  const workspace = branch.workspaceId ? getWorkspace(db, branch.workspaceId) : null
  if (workspace?.status !== 'ready' || branchesIn(db, workspace.id).some(isBusy)) return
  await saveThen(ctx, 'remove', workspace, (saved) => {
    operations.update(db, operation.id, { saved: [...operations.get(db, operation.id).saved, saved] })
  })
}

async function bringBack(ctx: SessionsContext, operation: OperationRecord, branch: BranchRecord): Promise<void> {
  const saved = operation.saved.findLast(({ workspaceId }) => workspaceId === branch.workspaceId)
  try {
    // Of a folder that was already gone, the branch's own version has more than the save.
    if (saved?.hadFiles && !workspaceOf(ctx, branch)) await restoreWorktree(ctx, saved)
  } finally {
    reopen(ctx, branches.get(ctx.db, branch.id))
  }
}
