import * as acp from '@agentclientprotocol/sdk'
import { needsSignIn, type Connected } from './connection.ts'

interface AgentSession extends acp.NewSessionResponse {
  readonly resumed: boolean
}

export interface Modes {
  readonly current: string | null
  readonly offered: readonly { id: string; name: string }[]
  /** The configuration option that holds the mode, for an agent that offers no `session/set_mode`. */
  readonly optionId: string | null
}

/** Goes on with the agent's session `earlierId` where the agent can, and starts a new one where it cannot. */
export async function openSession(
  { agent, greeting }: Connected,
  place: acp.NewSessionRequest,
  earlierId: string | null,
): Promise<AgentSession> {
  const { sessionCapabilities, loadSession } = greeting.agentCapabilities ?? {}
  if (earlierId !== null && (sessionCapabilities?.resume || loadSession)) {
    const request = { ...place, sessionId: earlierId }
    try {
      const state = sessionCapabilities?.resume
        ? await agent.request(acp.methods.agent.session.resume, request)
        : await agent.request(acp.methods.agent.session.load, request)
      return { ...state, sessionId: earlierId, resumed: true }
    } catch (error) {
      // Agents expire their sessions, and share no code for saying so. The caller sees `resumed` and tells the user.
      if (!(error instanceof acp.RequestError) || needsSignIn(error)) throw error
    }
  }
  return { ...(await agent.request(acp.methods.agent.session.new, place)), resumed: false }
}

export function modesOf({ modes, configOptions }: Pick<acp.NewSessionResponse, 'modes' | 'configOptions'>): Modes {
  if (modes) {
    const offered = modes.availableModes.map(({ id, name }) => ({ id, name }))
    return { current: modes.currentModeId, offered, optionId: null }
  }
  const option = configOptions?.find(({ category }) => category === 'mode')
  if (option?.type !== 'select') return { current: null, offered: [], optionId: null }
  const choices = option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry]))
  const offered = choices.map(({ value, name }) => ({ id: value, name }))
  return { current: option.currentValue, offered, optionId: option.id }
}

/** Switches to the first of the `wanted` modes that the agent offers. */
export async function chooseMode(
  agent: acp.ClientContext,
  sessionId: string,
  modes: Modes,
  wanted: readonly (string | null)[],
): Promise<Modes> {
  const modeId = wanted.find((mode) => modes.offered.some(({ id }) => id === mode))
  if (!modeId || modeId === modes.current) return modes
  const { setMode, setConfigOption } = acp.methods.agent.session
  if (modes.optionId === null) await agent.request(setMode, { sessionId, modeId })
  else await agent.request(setConfigOption, { sessionId, configId: modes.optionId, value: modeId })
  return { ...modes, current: modeId }
}
