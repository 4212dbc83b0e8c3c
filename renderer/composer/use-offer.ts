import type { AgentOffer } from '../../shared/contract/agents.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { Branch } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { useLoad, type Load } from '../ui/use-load.ts'

/** What another agent offers on a branch. The built-in one offers nothing this way. */
export function useOffer(branch: Branch | undefined, agent: string | undefined): Load<AgentOffer> {
  const key = JSON.stringify([branch?.id, agent, branch?.mode, branch?.agentOptions?.[agent ?? '']])
  const { latest, error, reload } = useLoad(
    key,
    async () =>
      branch && agent && agent !== builtInAgent
        ? { agent, offer: await api.agents.offer({ branchId: branch.id, agent }) }
        : undefined,
    ['offer.changed', 'settings.changed'],
  )
  if (!latest || latest.agent !== agent) return { value: undefined, error, reload }
  // The last one stays on show while the agent is asked about another model.
  const model = branch?.agentOptions?.[agent]?.model
  const options = latest.offer.options.map((each) =>
    each.id === 'model' && model ? { ...each, current: model } : each,
  )
  return { value: { ...latest.offer, options }, error, reload }
}
