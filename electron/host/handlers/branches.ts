import { branches as records, branchesWithWorktrees } from '../../db/branches.ts'
import { conversationFrom, conversationOf } from '../../db/commits.ts'
import { readDraft, saveDraft } from '../../db/drafts.ts'
import { fork } from '../../sessions/branches/branching.ts'
import { compact } from '../../sessions/conversation/compact.ts'
import { checkBranch } from '../../sessions/changes/check.ts'
import { prepareForTurn } from '../../sessions/prepare.ts'
import { changeApproveMode } from '../../sessions/turns/approvals.ts'
import { announceBranch, toCommit } from '../../sessions/views.ts'
import { discardBranch, reopen } from '../../sessions/branches/worktree-operations.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.branches

export const branches = {
  withWorktrees: calls.withWorktrees.handler(({ context }) => branchesWithWorktrees(context.db)),
  transcript: calls.transcript.handler(({ input: { branchId, before, limit }, context }) => {
    const branch = records.get(context.db, branchId)
    const line = before ? conversationFrom(context.db, before).drop(1) : conversationOf(context.db, branch)
    const page = line.take(limit + 1).toArray()
    return {
      commits: page
        .slice(0, limit)
        .map((commit) => toCommit(context, commit))
        .toReversed(),
      more: page.length > limit,
    }
  }),
  configure: calls.configure.handler(async ({ input, context }) => {
    const old = records.get(context.db, input.branchId)
    const { model = old.model, agent = old.agent, approve = old.approve, mode = old.mode } = input
    // Modes belong to the agent that offered them.
    const branch = announceBranch(context, old.id, {
      model,
      agent,
      approve,
      ...(agent === old.agent ? { mode } : { mode: null, modes: [] }),
    })
    if (input.approve !== undefined) await changeApproveMode(context, records.get(context.db, old.id))
    return branch
  }),
  fork: calls.fork.handler(({ input, context }) => fork(context, input.commitId, input.label)),
  discard: calls.discard.handler(({ input, context }) => discardBranch(context, input.branchId, 'parent')),
  keep: calls.keep.handler(async ({ input, context }) => {
    const { id, sessionId, groupId } = records.get(context.db, input.branchId)
    let result: { operationId: string | null } = { operationId: null }
    for (const other of records.where(context.db, 'session_id = ?', sessionId))
      if (groupId && other.groupId === groupId && other.id !== id)
        result = await discardBranch(context, other.id, 'parent')
    return result
  }),
  restore: calls.restore.handler(({ input, context }) => {
    reopen(context, records.get(context.db, input.branchId))
    return { operationId: null }
  }),
  check: calls.check.handler(({ input, context, signal }) => checkBranch(context, input.branchId, signal)),
  compact: calls.compact.handler(async ({ input, context }) =>
    toCommit(context, await compact(context, input.branchId)),
  ),
  draft: calls.draft.handler(({ input, context }) => readDraft(context.db, records.get(context.db, input.branchId))),
  saveDraft: calls.saveDraft.handler(({ input, context }) => {
    const branch = records.get(context.db, input.branchId)
    saveDraft(context.db, branch.id, input)
    if (input.text) prepareForTurn(context, branch)
    return true as const
  }),
}
