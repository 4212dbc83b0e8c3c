import type { AgentLaunch } from '../../agents/acp/connection.ts'
import { acpAgent, listAgents } from '../../agents/acp/presets.ts'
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
  signInMethods: async (context, { agent }, signal) =>
    (await signingIn()).signInMethods(await launchOf(context, agent), signal),
  signIn: async (context, { agent, methodId }, signal) =>
    (await signingIn()).signIn(await launchOf(context, agent), methodId, signal),
})
