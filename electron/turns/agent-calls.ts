import type { TurnHost } from '../agents/turn.ts'
import type { CommitOf } from '../db/commits.ts'
import { withOptions } from '../graph/sessions.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'

/** What only another agent tells and asks the host. */
export function agentCalls(
  { db, agents, approvals }: Uses<'db' | 'agents' | 'approvals'>,
  message: Message,
  commit: CommitOf<'turn'>,
  signal: AbortSignal,
): Pick<TurnHost, 'acpSession' | 'agentOffers' | 'agentLeft' | 'askForAgent'> {
  const { id, branchId, agent } = commit
  return {
    acpSession({ id: sessionId, model, ...state }) {
      db.transaction(() => {
        db.branches.update(branchId, { acp: { agent, sessionId, commitId: id, ...state } }, { quiet: true })
        db.agentSessions.add(sessionId)
        db.commits.update(id, { model }, { quiet: true })
      })
    },
    agentOffers(offer, { mode: changedMode, ...changed }) {
      const branch = db.branches.get(branchId)
      const { current = null, choices = [] } = offer.options.find((option) => option.id === 'mode') ?? {}
      const modes = choices.map((choice) => ({ id: choice.id, name: choice.name }))
      // The user may have picked another while the agent started.
      const mode = changedMode ?? modes.find((each) => each.id === branch.mode)?.id ?? current
      db.branches.update(branchId, { mode, modes, agentOptions: withOptions(branch, agent, changed) })
      agents.offers.learn(branchId, agent, offer)
    },
    agentLeft: (pid) => agents.processes.assign(pid, id),
    askForAgent: (question) => approvals.put(message, commit, question, signal),
  }
}
