import { resolve } from 'node:path'
import * as acp from '@agentclientprotocol/sdk'
import { attempt, compact } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { noUsage } from '../../../shared/usage.ts'
import { withOuterPath } from '../../git/project-folders.ts'
import { unlessAborted } from '../../system/abort.ts'
import { realPathOf, workspacePath } from '../builtin/tools/paths.ts'
import { runaway } from '../output.ts'
import type { Turn } from '../protocol.ts'
import { maskSecrets } from '../secrets.ts'
import type { AcpJob, TurnEnd } from '../turn.ts'
import { routingFor } from '../watched.ts'
import { adapt, type Adaptation } from './adaptations.ts'
import { withAgent, type Connected } from './connection.ts'
import { mcpServersFor } from './mcp-servers.ts'
import { readsSavedOutput, secretsAskedFor, toApprovalRequest, toOutcome } from './permissions.ts'
import { chooseMode, modesOf, openSession, type Modes } from './session.ts'
import { isEcho, lendShell, serverName, shellNote } from './shell-server.ts'
import { UpdateReader, writtenBy } from './updates.ts'

/** How long an agent has to wind down after `session/cancel`. */
const cancelMs = 1500

/** The agent's answer is not validated, so it may give a reason that is not here. */
const failures: Partial<Record<acp.StopReason, string>> = {
  max_tokens: 'reached its limit of tokens. Send a message to have it go on.',
  max_turn_requests: 'reached its limit of steps. Send a message to have it go on.',
  refusal: 'refused to go on. Reword the request.',
}

interface AcpTurn extends Turn<AcpJob> {
  readonly reply: UpdateReader
  /** The agent's calls of the lent shell, which shows each command itself. */
  readonly echoes: Set<string>
  /** Set once the prompt is sent. Updates before that replay a loaded session's history. */
  session: { readonly id: string; readonly modes: Modes } | null
}

/** Runs one prompt in an agent's process. Such an agent does not wait to be asked, so backups bracket all of it. */
export async function runAcpTurn(given: Turn<AcpJob>): Promise<TurnEnd> {
  const { job, root, cwd, env, host, secrets, signal } = given
  const giveUp = new AbortController()
  const reply = new UpdateReader(host, secrets, () => giveUp.abort(new PleachError('AgentError', runaway)))
  const turn: AcpTurn = { ...given, reply, echoes: new Set(), session: null }
  const client = acp
    .client({ name: 'pleach' })
    .onNotification(acp.methods.client.session.update, ({ params }) => onUpdate(turn, params))
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => onPermission(turn, params))
  signal.addEventListener('abort', () => setTimeout(() => giveUp.abort(), turn.session ? cancelMs : 0).unref())
  await Promise.all([host.beginWrite('turn', []), given.secretWatch.refresh()])
  const routing = await routingFor(host, 'turn', { line: job.agent.command.join(' '), env, sandboxed: false })
  // An agent that only plans is given no way to write.
  const shell = job.mode !== 'plan' && (await host.sandboxReady()) ? await lendShell(turn, reply) : null
  let stopReason: acp.StopReason
  try {
    const adapted = await adapt(turn, shell)
    const agent = { ...job.agent, command: [...job.agent.command, ...adapted.args] }
    // Its commands keep the whole PATH. Its own `node`, `git` or `rg` must not be one that they wrote.
    const own = shell ? withOuterPath(env, cwd, root) : env
    const launch = { agent, root, cwd, env: { ...own, ...adapted.env }, owner: host, routing }
    stopReason = await withAgent(launch, client, giveUp.signal, (connected) => converse(turn, connected, adapted))
  } finally {
    await shell?.close()
  }
  if (stopReason === 'end_turn' && !signal.aborted) return { type: 'done' }
  if (stopReason === 'end_turn' || stopReason === 'cancelled') return { type: 'interrupted' }
  return { type: 'failed', message: `${job.agent.name} ${failures[stopReason] ?? `stopped: ${stopReason}.`}` }
}

async function converse(turn: AcpTurn, connected: Connected, adapted: Adaptation): Promise<acp.StopReason> {
  const { job, cwd, reply, signal } = turn
  const { name, askingMode } = job.agent
  const { agent, greeting } = connected
  const capabilities = greeting.agentCapabilities

  const mcp = job.trusted
    ? await mcpServersFor(turn, job.trusted, capabilities?.mcpCapabilities)
    : { servers: [], problems: [] }
  for (const problem of mcp.problems) reply.notice(problem)
  // One of that name would be used without asking.
  const others = mcp.servers.filter((server) => server.name !== serverName)
  if (others.length < mcp.servers.length)
    reply.notice(`MCP server "${serverName}" is left out: that name is Pleach's own.`)
  const place = { cwd, mcpServers: [...others, ...adapted.servers], _meta: adapted.meta }
  const session = await openSession(connected, place, job.resume?.sessionId ?? null)
  if (job.resume && !session.resumed) reply.notice(`${name} could not resume its session, so it was given a recap.`)
  const modes = await chooseMode(agent, session, [job.mode, askingMode])

  const background = session.resumed ? job.resume?.news : job.recap
  // A slash command counts only at the start.
  const note = adapted.hasShell && !job.prompt.startsWith('/') && shellNote
  const texts = [...compact([background, note]).map((text) => `${text}\n\n`), ...compact([job.prompt])]
  const prompt: acp.ContentBlock[] = texts.map((text) => ({ type: 'text', text }))
  if (capabilities?.promptCapabilities?.image) {
    for (const image of job.images) prompt.push({ type: 'image', mimeType: image.mediaType, data: image.base64 })
  } else if (job.images.length > 0) reply.notice(`${name} does not take images, so only the text was sent.`)

  signal.throwIfAborted()
  const { sessionId } = session
  setSession(turn, sessionId, modes)
  const answer = agent.request(acp.methods.agent.session.prompt, { sessionId, prompt })
  await Promise.allSettled([unlessAborted(answer, signal)])
  if (signal.aborted) await agent.notify(acp.methods.agent.session.cancel, { sessionId })
  return (await answer).stopReason
}

function setSession(turn: AcpTurn, id: string, modes: Modes): void {
  turn.session = { id, modes }
  turn.host.acpSession({ id, mode: modes.current, modes: modes.offered })
}

function onUpdate(turn: AcpTurn, { sessionId, update }: acp.SessionNotification): void {
  const { session, reply, host } = turn
  if (session?.id !== sessionId) return
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      return reply.chunk('text', update)
    case 'agent_thought_chunk':
      return reply.chunk('reasoning', update)
    case 'tool_call':
    case 'tool_call_update':
      if (isEcho(update)) turn.echoes.add(update.toolCallId)
      return turn.echoes.has(update.toolCallId) ? undefined : reportWrites(turn, writtenBy(reply.call(update)))
    case 'plan':
      return reply.plan(update)
    case 'notice':
      return reply.notice(compact([update.title, update.description]).join('\n'))
    case 'usage_update':
      return host.usage(noUsage, { tokens: update.used, window: update.size })
    case 'current_mode_update':
      return setSession(turn, sessionId, { ...session.modes, current: update.currentModeId })
    case 'config_option_update':
      return session.modes.optionId === null ? undefined : setSession(turn, sessionId, modesOf(update))
    default:
    // The rest are echoes of the prompt, slash commands, titles, or need a capability that Pleach does not claim.
  }
}

function reportWrites({ host, root, cwd }: AcpTurn, paths: readonly string[]): void {
  // A path that cannot be followed is no evidence.
  const real = paths.flatMap((path) => attempt(() => realPathOf(resolve(cwd, path)))[1] ?? [])
  if (real.length > 0)
    host.wrote(
      'turn',
      real.map((path) => workspacePath(root, path)),
    )
}

async function onPermission(
  turn: AcpTurn,
  asked: acp.RequestPermissionRequest,
): Promise<acp.RequestPermissionResponse> {
  turn.echoes.delete(asked.toolCall.toolCallId)
  const call = turn.reply.call(asked.toolCall)
  if (readsSavedOutput(call, turn)) return { outcome: toOutcome(asked.options, true) }
  try {
    const request = await toApprovalRequest(call, turn)
    const files = await secretsAskedFor(call, request, turn)
    const secret = { ...request, kind: 'secret', detail: files.join(', '), sandboxed: false } as const
    const refusal =
      (files.length > 0 ? await turn.host.approve(secret) : null) ??
      (await turn.host.approve({ ...request, detail: maskSecrets(request.detail, turn.secretWatch.keys) }))
    if (refusal !== null) turn.reply.call({ toolCallId: call.toolCallId }, refusal)
    return { outcome: toOutcome(asked.options, refusal === null) }
  } catch (error) {
    // A stop ends the wait, and the protocol wants this answer to each open request then.
    if (turn.signal.aborted) return { outcome: { outcome: 'cancelled' } }
    throw error
  }
}
