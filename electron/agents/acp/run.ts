import * as acp from '@agentclientprotocol/sdk'
import { compact } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { unlessAborted } from '../../system/abort.ts'
import { mergeOf } from '../builtin/tools/sub-agents.ts'
import { runaway } from '../output.ts'
import type { Turn } from '../protocol.ts'
import type { AcpJob, TurnEnd } from '../turn.ts'
import { routingFor } from '../watched.ts'
import { needsSignIn } from './connection.ts'
import type { AcpTurn } from './current-turn.ts'
import { LivingAgent } from './living-agent.ts'
import { shellNote } from './lent-server.ts'
import { UpdateReader } from './updates.ts'

/** How long an agent has to wind down after `session/cancel`. */
const cancelMs = 1500

/** The agent's answer is not validated, so it may give a reason that is not here. */
const failures: Partial<Record<acp.StopReason, string>> = {
  max_tokens: 'reached its limit of tokens. Send a message to have it go on.',
  max_turn_requests: 'reached its limit of steps. Send a message to have it go on.',
  refusal: 'refused to go on. Reword the request.',
}

/** The host keeps this process for one branch, for as long as that has an agent. */
let living: LivingAgent | null = null

export async function endAgent(): Promise<void> {
  const agent = living
  living = null
  await agent?.end()
}

/** Runs one prompt in the branch's agent. Such an agent does not wait to be asked, so backups bracket all of it. */
export async function runAcpTurn(given: Turn<AcpJob>): Promise<TurnEnd> {
  const { job, env, host, secrets, signal } = given
  const giveUp = new AbortController()
  const reply = new UpdateReader(host, secrets, () => giveUp.abort(new PleachError('AgentError', runaway)))
  const turn: AcpTurn = { ...given, reply, echoes: new Set(), merges: [] }
  signal.addEventListener('abort', () => setTimeout(() => giveUp.abort(), living?.current.turn ? cancelMs : 0).unref())
  await Promise.all([host.beginWrite('turn', []), given.secretWatch.refresh()])
  const line = job.agent.command.join(' ')
  const routing = await routingFor(host, 'turn', { line, env, sandboxed: false, isResident: true })
  // An agent that only plans is given no way to write.
  const hasShell = job.mode !== 'plan' && (await host.sandboxReady())
  if (!living?.fits(turn, hasShell)) await endAgent()
  const agent = (living ??= await LivingAgent.start(turn, hasShell, routing, giveUp.signal))
  const stopReason = await agent.connection
    .during(giveUp.signal, () => converse(turn, agent))
    .catch(async (error: PleachError) => {
      // An agent reads its sign-in when it starts.
      if (!agent.hasSession || needsSignIn(error.cause)) await endAgent()
      throw error
    })
  if (stopReason === 'end_turn' && !signal.aborted) return afterReply(turn)
  if (stopReason === 'end_turn' || stopReason === 'cancelled') return { type: 'interrupted' }
  return { type: 'failed', message: `${job.agent.name} ${failures[stopReason] ?? `stopped: ${stopReason}.`}` }
}

/** Nothing reaches the agent between its steps, so a merge's outcome or a report opens its next turn. */
async function afterReply({ merges, host }: AcpTurn): Promise<TurnEnd> {
  if (merges.length > 0) return mergeOf(merges)
  return { type: (await host.awaitReports()) ? 'give-way' : 'done' }
}

async function converse(turn: AcpTurn, agent: LivingAgent): Promise<acp.StopReason> {
  const { job, reply, signal } = turn
  const { connection } = agent
  for (const problem of turn.mcp?.problems ?? []) reply.notice(problem)
  const { sessionId, resumed } = await agent.prepare(turn)

  const background = resumed ? job.resume?.news : job.recap
  // A slash command counts only at the start.
  const note = agent.adapted.hasShell && !job.prompt.startsWith('/') && shellNote
  const texts = [...compact([background, note]).map((text) => `${text}\n\n`), ...compact([job.prompt])]
  const prompt: acp.ContentBlock[] = texts.map((text) => ({ type: 'text', text }))
  if (connection.greeting.agentCapabilities?.promptCapabilities?.image) {
    for (const image of job.images) prompt.push({ type: 'image', mimeType: image.mediaType, data: image.base64 })
  } else if (job.images.length > 0) reply.notice(`${job.agent.name} does not take images, so only the text was sent.`)

  signal.throwIfAborted()
  return agent.current.take(turn, async () => {
    agent.report()
    const answer = connection.agent.request(acp.methods.agent.session.prompt, { sessionId, prompt })
    await Promise.allSettled([unlessAborted(answer, signal)])
    if (signal.aborted) await connection.agent.notify(acp.methods.agent.session.cancel, { sessionId })
    return (await answer).stopReason
  })
}
