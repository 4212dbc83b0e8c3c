import type { AgentLaunch } from '../../agents/acp/connection.ts'
import { acpCommand, listAgents } from '../../agents/acp/presets.ts'
import { ownedByHost } from '../../processes/owner.ts'
import type { HostContext } from '../compose.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.agents

// Loaded on demand, which keeps the protocol's SDK out of the host's start-up.
const signingIn = () => import('../../agents/acp/sign-in.ts')

async function launchOf(context: HostContext, agentId: string): Promise<AgentLaunch> {
  const command = acpCommand(context.settings(), agentId)
  return { agentId, command, cwd: context.home.root, env: await context.environment(), owner: ownedByHost(context.db) }
}

export const agents = {
  list: calls.list.handler(async ({ context }) => listAgents(context.settings(), await context.environment())),
  signInMethods: calls.signInMethods.handler(async ({ input, context, signal }) =>
    (await signingIn()).signInMethods(await launchOf(context, input.agent), signal),
  ),
  signIn: calls.signIn.handler(async ({ input, context, signal }) => {
    await (await signingIn()).signIn(await launchOf(context, input.agent), input.methodId, signal)
    return true as const
  }),
}
