import { builtInAgent } from '../../../shared/built-in-agent.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { AgentLaunch } from '../../agents/acp/connection.ts'
import { acpAgent, listAgents } from '../../agents/acp/presets.ts'
import { choicesOf } from '../../graph/sessions.ts'
import { ownedByHost } from '../../processes/owner.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

// Loaded on demand, which keeps the protocol's SDK out of the host's start-up.
const signingIn = () => import('../../agents/acp/sign-in.ts')

async function launchOf({ db, home, settings, environment }: HostContext, agentId: string): Promise<AgentLaunch> {
  return { agent: acpAgent(settings(), agentId), cwd: home.root, env: await environment(), owner: ownedByHost(db) }
}

export const agents = handle('agents', {
  list: async ({ settings, environment }) => listAgents(settings(), await environment()),
  async offer({ db, agents: { offers }, settings, environment, leaving }, { branchId, agent }) {
    const id = agent ?? choicesOf(db, db.branches.get(branchId), settings()).agent
    if (id === builtInAgent)
      throw new PleachError('InvalidInputError', 'That is the built-in agent. See `models.list` and `setup.commands`.')
    return offers.of(branchId, acpAgent(settings(), id), await environment(), leaving)
  },
  signInMethods: async (context, { agent }, signal) =>
    (await signingIn()).signInMethods(await launchOf(context, agent), signal),
  signIn: async (context, { agent, methodId }, signal) =>
    (await signingIn()).signIn(await launchOf(context, agent), methodId, signal),
})
