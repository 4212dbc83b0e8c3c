import { PleachError } from '../../../shared/errors.ts'

import { isAllowed, ruleFor } from '../../agents/approval-rules.ts'
import type { ApprovalRequest } from '../../agents/turn.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { getProjectSettings, saveProjectSettings } from '../../db/projects.ts'
import { newId } from '../../system/ids.ts'
import { effectiveSettings } from '../../workspaces/projects/settings.ts'
import { announceProject } from '../../workspaces/records.ts'
import type { SessionsContext } from '../context.ts'
import type { LiveTurn } from '../live.ts'
import { announceBranch, announceInbox, projectIdOf } from '../views.ts'

export interface Asker {
  readonly commit: CommitRecord

  readonly live: LiveTurn
  readonly signal: AbortSignal
}

async function needsNoAsking(
  ctx: SessionsContext,
  { commit, live }: Asker,
  request: ApprovalRequest,
): Promise<boolean> {
  if (live.approve === 'all' || (live.approve === 'edits' && request.kind === 'edit')) return true
  return isAllowed((await effectiveSettings(ctx, projectIdOf(ctx, commit))).allow, request)
}

/** Null when the call may run, else the refusal. */
export async function seekApproval(
  ctx: SessionsContext,
  asker: Asker,
  request: ApprovalRequest,
): Promise<string | null> {
  const { commit, signal } = asker
  if (await needsNoAsking(ctx, asker, request)) return null
  if (asker.live.input.unattended) {
    asker.live.refusal = `Refused: ${request.tool} needs approval, and there is no terminal to ask on. Run again with --approve ${request.kind === 'edit' ? 'edits' : 'all'} to allow it.`
    return asker.live.refusal
  }
  const stopped = 'The turn was stopped before the user answered.'
  if (signal.aborted) return stopped

  const { callId, tool, title, detail } = request
  const { sessionId, branchId } = commit
  const approval = {
    id: newId(),
    sessionId,
    branchId,
    commitId: commit.id,
    callId,
    tool,
    title,
    detail,
    rule: ruleFor(request),
  }
  const { promise, resolve } = Promise.withResolvers<boolean>()
  const giveUp = (): void => resolve(false)
  signal.addEventListener('abort', giveUp)
  const isMoot = (): Promise<boolean> => needsNoAsking(ctx, asker, request)
  ctx.live.approvals.set(approval.id, { approval, createdAt: Date.now(), answer: resolve, isMoot })
  announceBranch(ctx, branchId, { status: 'waiting' })
  announceInbox(ctx, [sessionId])

  const allowed = await promise
  signal.removeEventListener('abort', giveUp)
  ctx.live.approvals.delete(approval.id)
  const stillAsking = ctx.live.approvals.values().some((other) => other.approval.branchId === branchId)
  if (!signal.aborted && !stillAsking) announceBranch(ctx, branchId, { status: 'running' })
  announceInbox(ctx, [sessionId])
  if (allowed) return null
  return signal.aborted
    ? stopped
    : 'The user declined this call. Do not try it another way; ask what they would like instead.'
}

export async function answerApproval(
  ctx: SessionsContext,
  id: string,
  decision: 'allow' | 'always' | 'deny',
): Promise<void> {
  const pending = ctx.live.approvals.get(id)
  if (!pending) throw new PleachError('NotFoundError', 'That approval was already answered, or its turn has ended.')
  const { rule } = pending.approval
  if (decision === 'always' && rule) {
    const projectId = projectIdOf(ctx, pending.approval)
    const settings = getProjectSettings(ctx.db, projectId)
    saveProjectSettings(ctx.db, projectId, { ...settings, allow: [...new Set([...settings.allow, rule])] })
    announceProject(ctx, projectId)
  }
  pending.answer(decision !== 'deny')
  if (decision === 'always') await allowMootApprovals(ctx, projectIdOf(ctx, pending.approval))
}

/** A branch's new mode holds for the turns that it is running or has queued, too. */
export async function changeApproveMode(ctx: SessionsContext, branch: BranchRecord): Promise<void> {
  for (const turn of ctx.live.turnsOf(branch.id)) turn.approve = branch.approve ?? ctx.settings().approve
  await allowMootApprovals(ctx, projectIdOf(ctx, branch))
}

async function allowMootApprovals(ctx: SessionsContext, projectId: string): Promise<void> {
  for (const pending of ctx.live.approvals.values()) {
    if (projectIdOf(ctx, pending.approval) === projectId && (await pending.isMoot())) pending.answer(true)
  }
}
