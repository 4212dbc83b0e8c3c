import { setTimeout as delay } from 'node:timers/promises'
import * as acp from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { PleachError } from '../../../shared/errors.ts'
import { withAgent, type AgentLaunch, type Connected } from './connection.ts'
import { Replay, type OldTurn } from './replay.ts'

// The conversations that an agent keeps for itself. Pleach reads them through the agent, and never opens its files.

const patienceSeconds = 120
const mostPages = 200
/** Some agents go on replaying after they have answered `session/load`. */
const quietMs = 300

// No turn is open, so what a project's hook, plug-in or server wrote would have no backup.
export const claudeAtRest = { claudeCode: { options: { settings: { disableAllHooks: true }, strictMcpConfig: true } } }
const opencodeAtRest = { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }

const Page = z.object({
  sessions: z.array(
    z.object({ sessionId: z.string(), cwd: z.string(), title: z.string().nullish(), updatedAt: z.string().nullish() }),
  ),
  nextCursor: z.string().nullish(),
})
export type KeptSession = z.infer<typeof Page>['sessions'][number]

interface Kept {
  readonly sessions: KeptSession[]
  readonly isWhole: boolean
}

/**
 * An agent's sessions. It matches a folder only exactly, so it is asked for all; one that then names none in `root` may
 * have taken that to mean its own folder. Null if it cannot both list and replay them.
 */
export function listKept(spec: AgentLaunch, root: string, signal: AbortSignal): Promise<Kept | null> {
  return inTime(spec, acp.client({ name: 'pleach' }), signal, async ({ agent, greeting }) => {
    const { loadSession, sessionCapabilities } = greeting.agentCapabilities ?? {}
    if (!loadSession || !sessionCapabilities?.list) return null
    const all = await readPages(agent)
    if (all.isWhole && all.sessions.some(({ cwd }) => cwd === root)) return all
    const here = await readPages(agent, root)
    return { ...all, sessions: [...all.sessions, ...here.sessions] }
  })
}

async function readPages(agent: acp.ClientContext, cwd?: string): Promise<Kept> {
  const sessions: KeptSession[] = []
  let cursor: string | null | undefined
  for (let count = 0; count < mostPages && (count === 0 || cursor); count++) {
    const { data: page, error } = Page.safeParse(await agent.request(acp.methods.agent.session.list, { cwd, cursor }))
    if (error) throw new Error(`its list of conversations is malformed. ${z.prettifyError(error)}`)
    sessions.push(...page.sessions)
    cursor = page.nextCursor
  }
  return { sessions, isWhole: !cursor }
}

interface Reading {
  readonly sessionId: string
  readonly cwd: string
  readonly secrets: readonly string[]
  /** Hears of a copy as soon as it exists. */
  readonly onCopy: (sessionId: string) => void
}

/** A conversation's turns, and the session to go on in: a copy where the agent makes one, so the original stays as it is. */
export function readKept(
  spec: AgentLaunch,
  { sessionId: originalId, cwd, secrets, onCopy }: Reading,
  signal: AbortSignal,
): Promise<{ sessionId: string; turns: OldTurn[] }> {
  const replay = new Replay(secrets)
  let loading: string | undefined
  let heard = 0
  const client = acp.client({ name: 'pleach' }).onNotification(acp.methods.client.session.update, ({ params }) => {
    if (params.sessionId !== loading) return
    heard++
    replay.take(params.update)
  })
  return inTime(spec, client, signal, async (connected) => {
    const place = { cwd, mcpServers: [], _meta: spec.agent.id === 'claude' ? claudeAtRest : undefined }
    const sessionId = await copyOf(connected, { ...place, sessionId: originalId })
    if (sessionId !== originalId) onCopy(sessionId)
    loading = sessionId
    await connected.agent.request(acp.methods.agent.session.load, { ...place, sessionId })
    for (let before = -1; before < heard; await delay(quietMs, undefined, { signal })) before = heard
    return { sessionId, turns: replay.turns }
  })
}

/** `session/fork` is not yet in the protocol's stable part. */
async function copyOf({ agent, greeting }: Connected, request: acp.LoadSessionRequest): Promise<string> {
  const offered: Record<string, unknown> = greeting.agentCapabilities?.sessionCapabilities ?? {}
  if (!offered.fork) return request.sessionId
  return z.object({ sessionId: z.string() }).parse(await agent.request('session/fork', request)).sessionId
}

async function inTime<Result>(
  spec: AgentLaunch,
  client: acp.ClientApp,
  signal: AbortSignal,
  work: (connected: Connected) => Promise<Result>,
): Promise<Result> {
  const limit = AbortSignal.timeout(patienceSeconds * 1000)
  const env = { ...spec.env, ...(spec.agent.id === 'opencode' && opencodeAtRest) }
  return withAgent({ ...spec, env }, client, AbortSignal.any([signal, limit]), work).catch((error: unknown) => {
    if (!limit.aborted) throw error
    throw new PleachError('AgentError', `${spec.agent.name} gave no answer within ${patienceSeconds} seconds.`)
  })
}
