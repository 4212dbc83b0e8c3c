import * as acp from '@agentclientprotocol/sdk'
import type { SignInMethod } from '../../../shared/contract/agents.ts'
import { PleachError } from '../../../shared/errors.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { withAgent, type AgentLaunch, type Connected } from './connection.ts'

/** Long enough to finish a sign-in in the browser. */
const signInMs = 5 * 60_000

export async function signInMethods(spec: AgentLaunch, signal?: AbortSignal): Promise<SignInMethod[]> {
  const offered = await inAgent(spec, signal, async ({ greeting }) => greeting.authMethods ?? [])
  return offered.map((method) => ({
    id: method.id,
    name: method.name,
    description: method.description ?? '',
    command: terminalLine(spec.agent.command, method),
  }))
}

/** The agent signs in and keeps the credentials itself; Pleach never sees them. */
export async function signIn(spec: AgentLaunch, methodId: string, signal?: AbortSignal): Promise<void> {
  const { name } = spec.agent
  await inAgent(spec, signal, async ({ agent, greeting }) => {
    const offered = greeting.authMethods ?? []
    const method = offered.find(({ id }) => id === methodId)
    if (!method) {
      const ids = offered.map(({ id }) => id).join(', ') || 'none'
      throw new PleachError('NotFoundError', `${name} has no way to sign in called "${methodId}". It offers: ${ids}.`)
    }
    const line = terminalLine(spec.agent.command, method)
    if (line !== null) throw new PleachError('RefusedError', `${name} signs in from a terminal. Run: ${line}`)
    await agent.request(acp.methods.agent.authenticate, { methodId })
  })
}

async function inAgent<Result>(
  spec: AgentLaunch,
  signal: AbortSignal | undefined,
  work: (connected: Connected) => Promise<Result>,
): Promise<Result> {
  const limit = AbortSignal.timeout(signInMs)
  return withAgent(spec, acp.client({ name: 'pleach' }), signal ? AbortSignal.any([signal, limit]) : limit, work)
}

/** The line to type in a POSIX shell, or in PowerShell on Windows; null where the agent signs in by itself. */
function terminalLine(command: readonly string[], method: acp.AuthMethod): string | null {
  if (!('type' in method) || method.type !== 'terminal') return null
  const words = [...command, ...(method.args ?? [])]
  const variables = Object.entries(method.env ?? {})
  if (process.platform === 'win32') {
    const quote = (word: string): string => `'${word.replaceAll("'", "''")}'`
    const settings = variables.map(([name, value]) => `$env:${name} = ${quote(value)};`)
    return [...settings, '&', ...words.map(quote)].join(' ')
  }
  return [...variables.map(([name, value]) => `${name}=${quoteWord(value)}`), ...words.map(quoteWord)].join(' ')
}
