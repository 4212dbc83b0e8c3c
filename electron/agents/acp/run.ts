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
import { Spending } from './spending.ts'
import { UpdateReader } from './updates.ts'

/** How long an agent has to wind down after `session/cancel`. */
const cancelMs = 3000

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
  const turn: AcpTurn = {
    ...given,
    reply,
    echoes: new Set(),
    merges: [],
    followUps: [],
    declinedPlans: new Set(),
    spending: new Spending(host),
  }
  const stopped = AbortSignal.any([signal, turn.spending.overCap])
  stopped.addEventListener('abort', () => setTimeout(() => giveUp.abort(), living?.current.turn ? cancelMs : 0).unref())
  await Promise.all([host.beginWrite('turn', []), given.secretWatch.refresh()])
  const line = job.agent.command.join(' ')
  const routing = await routingFor(host, 'turn', { line, env, sandboxed: false, isResident: true })
  const hasShell = await host.sandboxReady()
  if (!living?.fits(turn, hasShell)) await endAgent()
  if (!living) host.waiting(`Starting ${job.agent.name}`)
  const agent = (living ??= await LivingAgent.start(turn, hasShell, routing, giveUp.signal))
  const stopReason = await agent.connection
    .during(giveUp.signal, () => converse(turn, agent, stopped))
    .catch(async (error: PleachError) => {
      // An agent reads its sign-in when it starts.
      if (!agent.hasSession || needsSignIn(error.cause)) await endAgent()
      // Claude Code stops itself at the cap, with an error.
      if (job.budget && !signal.aborted && ((await host.dollarsLeft()) ?? 1) <= 0) return 'over the cap' as const
      throw error
    })
    .finally(async () => {
      if ((await agent.leftovers.handOver(host, turn.cwd)) && !stopped.aborted) reply.leaveRunning()
    })
  // Claude Code cancels its own turn when it is told to keep planning.
  const awaitsWishes = stopReason === 'cancelled' && turn.declinedPlans.size > 0 && !stopped.aborted
  if ((stopReason === 'end_turn' && !signal.aborted) || awaitsWishes) return afterReply(turn)
  if (stopReason === 'over the cap' || (stopped.aborted && !signal.aborted)) {
    const way = 'Raise limits.dollarsPerSession or start a new session.'
    return { type: 'failed', message: `Stopped at this session's spending cap of $${job.budget?.cap}. ${way}` }
  }
  if (stopReason === 'end_turn' || stopReason === 'cancelled') return { type: 'interrupted' }
  return { type: 'failed', message: `${job.agent.name} ${failures[stopReason] ?? `stopped: ${stopReason}.`}` }
}

/** Nothing reaches the agent between its steps, so a merge's outcome or a report opens its next turn. */
async function afterReply({ merges, host }: AcpTurn): Promise<TurnEnd> {
  if (merges.length > 0) return mergeOf(merges)
  return { type: (await host.awaitReports()) ? 'give-way' : 'done' }
}

async function converse(turn: AcpTurn, agent: LivingAgent, signal: AbortSignal): Promise<acp.StopReason> {
  const { job, reply, spending, followUps } = turn
  const { connection } = agent
  for (const problem of turn.mcp?.problems ?? []) reply.notice(problem)
  const { sessionId, resumed } = await agent.prepare(turn)
  turn.host.waiting(null)

  const background = (resumed ? job.resume?.news : job.recap) ?? ''
  // Agents look for a slash command at the start or in the last block, and take all that follows as its arguments.
  const isCommand = /^\/[^\s/]+(\s|$)/.test(job.prompt)
  const before = isCommand ? [] : compact([background, agent.adapted.hasShell && shellNote])
  const texts = [...before.map((text) => `${text}\n\n`), ...compact([job.prompt])]
  const prompt: acp.ContentBlock[] = texts.map((text) => ({ type: 'text', text }))
  if (connection.greeting.agentCapabilities?.promptCapabilities?.image) {
    for (const image of job.images) prompt.push({ type: 'image', mimeType: image.mediaType, data: image.base64 })
  } else if (job.images.length > 0) reply.notice(`${job.agent.name} does not take images, so only the text was sent.`)

  signal.throwIfAborted()
  const send = async (blocks: acp.ContentBlock[]): Promise<acp.StopReason> => {
    const answering = connection.agent.request(acp.methods.agent.session.prompt, { sessionId, prompt: blocks })
    await Promise.allSettled([unlessAborted(answering, signal)])
    if (signal.aborted) await connection.agent.notify(acp.methods.agent.session.cancel, { sessionId })
    const answer = await answering
    spending.countTokens(answer)
    const followUp = followUps.splice(0).join('\n\n')
    return followUp && !signal.aborted ? send([{ type: 'text', text: followUp }]) : answer.stopReason
  }
  const stopReason = await agent.current.take(turn, () => {
    agent.report(turn, isCommand ? background : '')
    return send(prompt)
  })
  if (job.budget && !isCommand && stopReason === 'end_turn') agent.warnOfNoCost(turn)
  return stopReason
}
