import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import * as acp from '@agentclientprotocol/sdk'
import type { AgentOffer } from '../../../shared/contract/agents.ts'
import { withOuterPath } from '../../git/project-folders.ts'
import { withAgent, type AgentLaunch } from './connection.ts'
import { claudeAtRest } from './history.ts'
import { commandsOf, SessionOptions } from './options.ts'

const patienceMs = 90_000
/** Commands follow the session's start unasked, and an agent that has none says nothing. */
const commandsMs = 2000

/** Starts an agent and a session only to see what they offer. Without a `root` it gets an empty folder. */
export async function askOffer(
  spec: Pick<AgentLaunch, 'agent' | 'env' | 'owner'>,
  { root, model, onSession }: { root: string | null; model: string | undefined; onSession: (id: string) => void },
  signal: AbortSignal,
): Promise<AgentOffer> {
  const commands = Promise.withResolvers<AgentOffer['commands']>()
  const client = acp.client({ name: 'pleach' }).onNotification(acp.methods.client.session.update, ({ params }) => {
    if (params.update.sessionUpdate === 'available_commands_update') commands.resolve(commandsOf(params.update))
  })
  const cwd = root ?? (await mkdtemp(join(tmpdir(), 'pleach-offer-')))
  const launch = { ...spec, cwd, root: cwd, env: withOuterPath(spec.env, cwd, cwd) }
  const atRest = spec.agent.id === 'claude' && { _meta: claudeAtRest }
  const limit = AbortSignal.any([signal, AbortSignal.timeout(patienceMs)])
  try {
    return await withAgent(launch, client, limit, async ({ agent, greeting }) => {
      const session = await agent.request(acp.methods.agent.session.new, { cwd, mcpServers: [], ...atRest })
      onSession(session.sessionId)
      const options = new SessionOptions(agent, spec.agent, session)
      await options.apply({ mode: null, options: model ? { model } : {}, asked: {} })
      const offered = await Promise.race([commands.promise, delay(commandsMs, [], { ref: false })])
      // Some have stored nothing before the first prompt, and answer that there is no such session.
      if (greeting.agentCapabilities?.sessionCapabilities?.delete)
        await Promise.allSettled([agent.request(acp.methods.agent.session.delete, { sessionId: session.sessionId })])
      return { options: options.list(), commands: offered }
    })
  } finally {
    if (root === null) await rm(cwd, { recursive: true, force: true, maxRetries: 3 })
  }
}
