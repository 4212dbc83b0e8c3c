import { checkBranch } from '../../checks/check.ts'
import { branchesWithWorktrees, branches as records } from '../../db/branches.ts'
import { readDraft, saveDraft } from '../../db/drafts.ts'
import { workspaceOf } from '../../graph/branch-files.ts'
import { conversationFrom, conversationOf } from '../../graph/lines.ts'
import { View } from '../../graph/marks.ts'
import { toBranch, toCommit } from '../../graph/views.ts'
import { discard, keepAttempt, reopen } from '../../operations/kinds/discard.ts'
import { fork } from '../../turns/branching-off.ts'
import { compact } from '../../turns/compact.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.branches

export const branches = {
  withWorktrees: calls.withWorktrees.handler(({ context }) => branchesWithWorktrees(context.db)),
  transcript: calls.transcript.handler(({ input: { branchId, before, limit }, context: { db } }) => {
    const branch = records.get(db, branchId)
    const line = before ? conversationFrom(db, before).drop(1) : conversationOf(db, branch)
    const page = line.take(limit + 1).toArray()
    const view = new View(db, branch.headId)
    return {
      commits: page
        .slice(0, limit)
        .map((commit) => toCommit(db, commit, view))
        .toReversed(),
      more: page.length > limit,
    }
  }),
  configure: calls.configure.handler(({ input, context: { db, turns } }) => {
    const old = records.get(db, input.branchId)
    const { model = old.model, agent = old.agent, approve = old.approve, mode = old.mode } = input
    // Modes belong to the agent that offered them.
    const branch = records.update(db, old.id, {
      model,
      agent,
      approve,
      ...(agent === old.agent ? { mode } : { mode: null, modes: [] }),
    })
    if (input.approve !== undefined) turns.followApproveMode(old.id)
    return toBranch(db, branch)
  }),
  fork: calls.fork.handler(({ input, context }) => fork(context, input)),
  discard: calls.discard.handler(async ({ input, context }) => ({
    operationId: await discard(context, input.branchId),
  })),
  keep: calls.keep.handler(async ({ input, context }) => ({ operationId: await keepAttempt(context, input.branchId) })),
  restore: calls.restore.handler(async ({ input, context }) => ({
    operationId: await reopen(context, input.branchId),
  })),
  check: calls.check.handler(({ input, context, signal }) => checkBranch(context, input.branchId, signal)),
  compact: calls.compact.handler(async ({ input, context }) =>
    toCommit(context.db, await compact(context, input.branchId)),
  ),
  draft: calls.draft.handler(({ input, context: { db } }) => readDraft(db, records.get(db, input.branchId))),
  saveDraft: calls.saveDraft.handler(({ input, context: { db, agents, workspaces } }) => {
    const branch = records.get(db, input.branchId)
    saveDraft(db, branch.id, input)
    if (!input.text) return true as const
    // While the user types, an agent loads and the workspace is scanned. Should that fail, the turn meets the same cause.
    agents.warm()
    const workspace = workspaceOf(db, branch)
    if (workspace?.status === 'ready') void Promise.allSettled([workspaces.get(workspace.id).tracker()])
    return true as const
  }),
}
