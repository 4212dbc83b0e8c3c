import { checkAsAsked } from '../../checks/asked.ts'
import { branchSubject } from '../../checks/subject.ts'
import { conversationFrom, conversationOf } from '../../graph/lines.ts'
import { View } from '../../graph/marks.ts'
import { choicesOf, withOptions } from '../../graph/sessions.ts'
import { toBranch, toCommit } from '../../graph/views.ts'
import { discard, keepAttempt, reopen } from '../../operations/kinds/discard.ts'
import { fork } from '../../turns/branching-off.ts'
import { compact } from '../../turns/compact.ts'
import { warmUp } from '../../turns/warm-up.ts'
import { handle } from '../implementer.ts'

export const branches = handle('branches', {
  withWorktrees: ({ db }) => db.branches.withWorktrees(),
  transcript({ db }, { branchId, before, limit }) {
    const branch = db.branches.get(branchId)
    const line = before ? conversationFrom(db, before).drop(1) : conversationOf(db, branch)
    const page = line.take(limit + 1).toArray()
    const view = new View(db, branch.headId)
    const commits = page.slice(0, limit).map((commit) => toCommit(db, commit, view))
    return { commits: commits.toReversed(), more: page.length > limit }
  },
  configure({ db, turns, settings }, input) {
    const old = db.branches.get(input.branchId)
    const { model = old.model, agent = old.agent, approve = old.approve } = input
    const { mode: optedMode = old.mode, ...options } = input.options ?? {}
    const { mode = optedMode } = input
    // Modes belong to the agent that offered them.
    const modes = agent === old.agent ? { mode } : { mode: null, modes: [] }
    if (input.planning !== undefined) turns.setPlanning(old.id, input.planning)
    const { effort = old.effort } = input
    const agentOptions = withOptions(old, choicesOf(db, { ...old, agent }, settings()).agent, options)
    const branch = db.branches.update(old.id, { model, effort, agent, approve, agentOptions, ...modes })
    if (input.approve !== undefined) turns.followApproveMode(old.id)
    return toBranch(db, branch)
  },
  fork,
  discard: async (context, { branchId }) => ({ operationId: await discard(context, branchId) }),
  keep: async (context, { branchId }) => ({ operationId: await keepAttempt(context, branchId) }),
  restore: async (context, { branchId }) => ({ operationId: await reopen(context, branchId) }),
  check: async (context, input, signal) =>
    checkAsAsked(context, await branchSubject(context, input.branchId), input, signal),
  compact: async (context, { branchId }) => toCommit(context.db, await compact(context, branchId)),
  draft: ({ db }, { branchId }) => db.drafts.read(db.branches.get(branchId)),
  saveDraft(context, input) {
    const { db, agents } = context
    const branch = db.branches.get(input.branchId)
    db.drafts.save(branch.id, input)
    if (!input.text) return
    agents.warm()
    warmUp(context, branch)
  },
})
