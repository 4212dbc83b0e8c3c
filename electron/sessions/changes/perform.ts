import type { PlanOptions } from '../../../shared/contract/operations.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import { branches } from '../../db/branches.ts'
import { applyEntry, type Applied } from '../../operations/journal.ts'
import { countFiles } from '../../operations/file-lists.ts'
import type { Proposal, Target } from '../../operations/proposal.ts'
import { operationFor } from '../../operations/undo-log.ts'
import { resolvePlan, toFileDiffs } from '../../merge/plan.ts'
import { ensureWorkspace, presentFiles, workspaceOf } from '../branches/files.ts'
import { holdBranch, holdWorkspace } from '../branches/hold.ts'
import { reopen } from '../branches/worktree-operations.ts'
import type { SessionsContext } from '../context.ts'
import { announceBranch, announceCommit, announceSession, projectIdOf } from '../views.ts'

export interface Request {
  readonly branchId: string
  readonly options: PlanOptions & { readonly askedFrom?: string }
  /** An undo or a redo moves through the undo log. Anything else adds to it. */
  readonly moves?: { readonly operationId: string; readonly undoes: boolean }
  propose(target: Target): Promise<Proposal>
  /** Whether the proposal would do nothing worth a commit. */
  isEmpty?(proposal: Proposal): boolean
}

export interface Performed {
  readonly outcome: Outcome
  readonly proposal: Proposal
}

export async function targetOf(ctx: SessionsContext, branchId: string): Promise<Target> {
  const branch = branches.get(ctx.db, branchId)
  const store = await ctx.snapshots.store(projectIdOf(ctx, branch))
  return { db: ctx.db, store, branch, present: (include) => presentFiles(ctx, branch, include) }
}

/** The one path for every change to files: snapshot the present, plan, journal, write, record. */
export function perform(ctx: SessionsContext, request: Request): Promise<Performed> {
  const { branchId, options } = request
  return options.dryRun
    ? performHeld(ctx, request)
    : holdBranch(ctx, branchId, options.stopRunning, () => performHeld(ctx, request))
}

/** As `perform`, for a caller that holds the branch. */
export async function performHeld(ctx: SessionsContext, request: Request): Promise<Performed> {
  const { branchId, options, moves } = request
  await ctx.live.verifications.get(workspaceOf(ctx, branches.get(ctx.db, branchId))?.id ?? '')
  if (options.dryRun) return preview(ctx, request)

  const workspace = await ensureWorkspace(ctx, branchId)
  const tracker = await ctx.snapshots.tracker(workspace)
  const release = await holdWorkspace(ctx, workspace, tracker, options.stopRunning)
  const releaseAncestry = await ctx.live.ancestryLocks.acquire(branches.get(ctx.db, branchId).sessionId)
  try {
    const { outcome, proposal } = await preview(ctx, request)
    if (outcome.status === 'conflict') return { outcome, proposal }
    if (request.isEmpty?.(proposal))
      return { proposal, outcome: { ...outcome, status: 'applied', text: 'There was nothing new to bring.' } }

    const { plan, commit, ...rest } = proposal
    const { projectId, directory } = workspace
    const applied = await applyEntry(ctx.db, tracker.store, {
      ...rest,
      id: commit.id,
      projectId,
      root: directory,
      changes: plan.changes,
      commit: { ...commit, text: `${commit.title}.`, uncovered: plan.skipped },
      operation: moves ? null : operationFor(commit, projectId, options.askedFrom ?? workspace.id),
      undoesId: moves?.undoes ? moves.operationId : null,
    })
    announceApplied(ctx, applied)
    const files = toFileDiffs(applied.written)
    const skipped = applied.commit.uncovered
    const counts = [
      files.length > 0 ? `${countFiles(files.length)} changed` : 'no files changed',
      ...(skipped.length > 0 ? [`${skipped.length} left alone`] : []),
    ]
    const text = `${commit.title}: ${counts.join(', ')}.`
    return {
      proposal,
      outcome: {
        ...outcome,
        id: commit.id,
        status: 'applied',
        text,
        files,
        skipped,
        operationId: moves?.operationId ?? commit.id,
      },
    }
  } finally {
    releaseAncestry()
    release()
  }
}

async function preview(ctx: SessionsContext, request: Request): Promise<Performed> {
  const target = { ...(await targetOf(ctx, request.branchId)), resolve: request.options.resolve }
  const proposed = await request.propose(target)
  const plan = await resolvePlan(target.store, proposed.plan, request.options)
  const { conflicts, skipped } = plan
  const files = toFileDiffs(plan.changes)
  const clash = `${countFiles(conflicts.length)} ${conflicts.length === 1 ? 'conflicts' : 'conflict'}, so nothing was written.`
  return {
    proposal: { ...proposed, plan },
    outcome: {
      id: null,
      plan: proposed.before,
      parentIds: proposed.commit.parentIds,
      status: conflicts.length > 0 ? 'conflict' : 'preview',
      text: conflicts.length > 0 ? clash : `${countFiles(files.length)} would change.`,
      files,
      conflicts,
      skipped,
      projectId: projectIdOf(ctx, target.branch),
      operationId: null,
    },
  }
}

function announceApplied(ctx: SessionsContext, { commit, touchedIds, deletedBranchIds }: Applied): void {
  const { sessionId } = commit
  const projectId = projectIdOf(ctx, commit)
  if (commit.jumps.conversation) {
    for (const { id } of branches.where(ctx.db, "session_id = ? AND data ->> 'kind' = 'rewound'", sessionId))
      announceBranch(ctx, id)
  }
  for (const id of new Set([...touchedIds, commit.id])) announceCommit(ctx, id)
  for (const branchId of deletedBranchIds) ctx.events.emit('branch.deleted', projectId, { sessionId, branchId })
  reopen(ctx, branches.get(ctx.db, commit.branchId))
  announceSession(ctx, sessionId)
  ctx.events.emit('operations.changed', projectId, {})
}
