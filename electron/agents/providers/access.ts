import { PleachError } from '../../../shared/errors.ts'
import type { Provider, Settings } from '../../../shared/settings.ts'
import type { ModelAccess } from '../turn.ts'
import { baseUrlOf, parseModelId, providers, type Environment } from './catalog.ts'
import type { Keys } from './keys.ts'
import { factsOf } from './model-facts.ts'
import { networkFor } from './network.ts'

export type Connection = Pick<ModelAccess, 'baseUrl' | 'apiKey' | 'network'>

/** A model on the user's own hardware may read a long prompt for many minutes before its first byte. */
const silentSecondsOf = (provider: Provider): number => (providers[provider].needsKey ? 600 : 1800)

const noModel = (message: string): PleachError => new PleachError('NoModelError', message)

export function defaultModel(settings: Settings, env: Environment): string | null {
  return env.PLEACH_MODEL || settings.model
}

export async function resolveModel(
  settings: Settings,
  keys: Keys,
  chosen: string | null,
  env: Environment,
): Promise<ModelAccess> {
  const id = chosen ?? defaultModel(settings, env)
  if (id === null) {
    const without = 'A shell command needs none: start the message with "!", or use `pleach exec`.'
    throw noModel(`No model is chosen. Pick one in Settings, pass --model or set PLEACH_MODEL. ${without}`)
  }
  const { provider } = parseModelId(id)
  const connection = await connectionTo(provider, settings, keys, env)
  const facts = await factsOf(id, settings, connection.baseUrl)
  const patience = { silentSeconds: silentSecondsOf(provider), retryMs: 500 }
  return { id, effort: null, quirks: [], ...patience, ...connection, ...facts }
}

export async function connectionTo(
  provider: Provider,
  settings: Settings,
  keys: Keys,
  env: Environment,
): Promise<Connection> {
  const { name, needsKey, keyVariables, addressVariable } = providers[provider]
  const baseUrl = baseUrlOf(provider, settings, env)
  if (baseUrl === null || !/^https?:$/.test(URL.parse(baseUrl)?.protocol ?? '')) {
    const cause = baseUrl === null ? 'no address is set' : `"${baseUrl}" is not an http or https address`
    throw noModel(`${name}: ${cause}. Give one in Settings, or set ${addressVariable}.`)
  }
  // The HTTP client refuses such an address too, and would quote the password.
  if (/\/\/[^/?#]*@/.test(baseUrl)) {
    throw noModel(
      `${name}: its address holds a user name or password. Remove that in Settings or ${addressVariable}, and give a key.`,
    )
  }
  const apiKey = (await keys.find(provider, env))?.value ?? null
  if (needsKey && apiKey === null) {
    const problem = await keys.keychainProblem()
    const unread = problem === null ? '' : ` The system keychain could not be read (${problem}).`
    throw noModel(`${name} needs a key. Add one in Settings, or set ${keyVariables[0]}.${unread}`)
  }
  // Checked here because the HTTP client's own complaint would quote the key.
  if (apiKey !== null && /[^ -~]/.test(apiKey)) {
    throw noModel(`${name}: the key holds a line break or a stray character. Paste it again.`)
  }
  const network = networkFor(baseUrl, env)
  if (network.proxy !== null && !/^(https?|socks5?):$/.test(URL.parse(network.proxy)?.protocol ?? '')) {
    const variables = 'HTTPS_PROXY, HTTP_PROXY or ALL_PROXY'
    throw noModel(`${name}: the proxy in ${variables} is not an http, https or socks5 address. Correct it.`)
  }
  return { baseUrl, apiKey, network }
}
