import { messageOf } from '../../../shared/errors.ts'
import { addUsage, noUsage } from '../../../shared/usage.ts'
import type { TurnResult } from '../../../shared/sessions.ts'
import { branches } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { manifestOf, netChanges, toFileChanges } from '../../operations/manifests.ts'
import { present } from '../../operations/proposal.ts'
import { commitScratch } from '../../workspaces/projects/scratch.ts'
import { changesOnBranch, forecastSoon } from '../branches/forecast.ts'
import { mergeHeld } from '../changes/merge.ts'
import type { SessionsContext } from '../context.ts'
import type { LiveTurn } from '../live.ts'
import { announceBranch, announceInbox } from '../views.ts'
import { noteEnding } from './notices.ts'

/** One result for the turns that answered a message. Its id is the last one's. */
export function toTurnResult(ctx: SessionsContext, turns: readonly CommitRecord[]): TurnResult {
  const { id, sessionId, branchId, workspaceId, status, text, error } = turns.reduce((_earlier, later) => later)
  return {
    id,
    sessionId,
    text,
    error,
    branch: branches.get(ctx.db, branchId).name,
    directory: workspaceId ? getWorkspace(ctx.db, workspaceId).directory : '',
    status: status === 'running' ? 'interrupted' : status,
    files: toFileChanges(netChanges(turns.flatMap((turn) => manifestOf(ctx.db, turn.id)))),
    uncovered: turns.flatMap((turn) => turn.uncovered),
    usage: turns.map((turn) => turn.usage).reduce(addUsage, noUsage),
  }
}

export async function endMessage(
  ctx: SessionsContext,
  live: LiveTurn,
  turns: readonly CommitRecord[],
): Promise<TurnResult> {
  const last = turns.reduce((_earlier, later) => later)
  const result = toTurnResult(ctx, turns)
  const branch = branches.get(ctx.db, last.branchId)
  const files = branch.parentBranchId ? toFileChanges(await changesOnBranch(ctx, branch, 'saved')) : []
  if (last.workspaceId && result.status !== 'interrupted') {
    const committing = commitScratch(ctx, last.workspaceId, last.title)
    ctx.background('Committing the scratch session', committing)
    await Promise.allSettled([committing])
  }

  ctx.live.turns.delete(live.id)
  const restingStatus = branch.kind === 'sub-agent' || result.status !== 'done' ? result.status : 'idle'
  const status = ctx.live.turnsOf(branch.id).length > 0 ? 'queued' : restingStatus
  ctx.db.transaction(() => {
    branches.update(ctx.db, branch.id, { status, statusText: null, files, mergedInto: null })
    // Whoever runs a turn from a terminal or a script gets its result there.
    if (result.status !== 'interrupted' && !live.input.caller?.waits)
      noteEnding(ctx, last, result.status === 'done' ? 'finished' : 'failed')
  })
  announceBranch(ctx, branch.id)
  announceInbox(ctx, [branch.sessionId])
  forecastSoon(ctx, branch.sessionId)
  return result
}

/** Merges a sub-agent once its parent is free. Anything but a clean merge leaves it for review, and says why on its card. */
export async function mergeWhenClean(
  ctx: SessionsContext,
  branchId: string,
  env: Record<string, string>,
): Promise<NonNullable<TurnResult['merge']>> {
  const [into = branchId] = present(branches.get(ctx.db, branchId).parentBranchId)
  // The merges of its own sub-agents were waiting for its turn to end, and belong to its work.
  await ctx.live.branchLocks.run(branchId, async () => {})
  const merge = await ctx.live.branchLocks
    .run(into, () => mergeHeld(ctx, { into, branches: [branchId], dryRun: false, stopRunning: false, env }))
    .then(({ id, status, text }) => ({ id, status: status === 'applied' ? status : ('conflict' as const), text }))
    .catch((error: unknown) => ({ id: null, status: 'failed' as const, text: messageOf(error) }))
  if (merge.status !== 'applied') announceBranch(ctx, branchId, { statusText: `Not merged. ${merge.text}` })
  return merge
}
