import { setTimeout as delay } from 'node:timers/promises'
import * as acp from '@agentclientprotocol/sdk'
import { needsSignIn, type Connected } from './connection.ts'

const quietMs = 400
const longestReplayMs = 30_000

interface AgentSession extends acp.NewSessionResponse {
  readonly resumed: boolean
}

/**
 * Goes on with the agent's session `earlierId` where the agent can, and starts a new one where it cannot.
 * `heardAt` is the time of its latest update.
 */
export async function openSession(
  { agent, greeting }: Connected,
  place: acp.NewSessionRequest,
  earlierId: string | null,
  heardAt: () => number,
): Promise<AgentSession> {
  const { sessionCapabilities, loadSession } = greeting.agentCapabilities ?? {}
  if (earlierId !== null && (sessionCapabilities?.resume || loadSession)) {
    const request = { ...place, sessionId: earlierId }
    try {
      const state = sessionCapabilities?.resume
        ? await agent.request(acp.methods.agent.session.resume, request)
        : await agent.request(acp.methods.agent.session.load, request)
      if (!sessionCapabilities?.resume) await endOfReplay(heardAt)
      return { ...state, sessionId: earlierId, resumed: true }
    } catch (error) {
      // Agents expire their sessions, and share no code for saying so. The caller sees `resumed` and tells the user.
      if (!(error instanceof acp.RequestError) || needsSignIn(error)) throw error
    }
  }
  return { ...(await agent.request(acp.methods.agent.session.new, place)), resumed: false }
}

/** Gemini CLI answers `session/load` before it has replayed the history, and nothing marks the end of that. */
async function endOfReplay(heardAt: () => number): Promise<void> {
  const until = Date.now() + longestReplayMs
  for (let last = -1; last !== heardAt() && Date.now() < until; await delay(quietMs)) last = heardAt()
}
