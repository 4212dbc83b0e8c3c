import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import * as mcp from '@modelcontextprotocol/client'
import { pick } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { isThisMachine } from '../providers/network.ts'
import { causeOf, loggerTo } from './connect.ts'
import { authFetch, clientMetadata, type Challenge, type Remote } from './remote.ts'

export interface SignIn {
  /** For the user's browser. */
  readonly url: string
  /** Settles once the tokens are kept, or it has failed. */
  readonly done: Promise<void>
  /** Takes the address that a browser on another machine was sent to. */
  deliver(redirect: string): void
  cancel(): void
}

const patienceMs = 10 * 60_000

const isSafe = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || (protocol === 'http:' && isThisMachine(hostname))

/** The authorization code flow with PKCE, which comes back to a port on this machine. */
export async function beginSignIn(name: string, remote: Remote, challenge: Challenge): Promise<SignIn> {
  const { server, env, grants } = remote
  const { clientId, callbackPort, scopes } = server.oauth ?? {}
  const failure = (cause: unknown): PleachError =>
    new PleachError('RefusedError', `Cannot sign in to "${name}": ${causeOf(cause)}`, { cause })
  if (!isSafe(new URL(server.url))) throw failure('its address is not https, so its token would travel in the clear.')

  const state = randomUUID()
  const answer = Promise.withResolvers<URLSearchParams>()
  const ofThis = (address: string): URLSearchParams | null => {
    const query = URL.parse(address.trim(), 'http://localhost')?.searchParams
    return query?.get('state') === state ? query : null
  }
  const door = createServer((request, response) => {
    const say = (status: number, text: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' }).end(text)
    const query = ofThis(request.url ?? '')
    if (!query) return say(400, 'This is not the sign-in that Pleach is waiting for.')
    answer.resolve(query)
    done.then(
      () => say(200, `Pleach is signed in to ${name}. You can close this tab.`),
      (error: Error) => say(400, error.message),
    )
  })

  let flow: Flow
  const scope =
    scopes ?? (challenge.scope && mcp.computeScopeUnion(grants.known(server)?.grant?.tokens.scope, challenge.scope))
  const options = { serverUrl: server.url, ...challenge, scope, fetchFn: authFetch(env) }
  try {
    await once(door.listen(callbackPort ?? 0, '127.0.0.1'), 'listening')
    // A client that was registered by hand has the address that Claude Code uses.
    const redirect = `http://${callbackPort ? 'localhost' : '127.0.0.1'}:${(door.address() as AddressInfo).port}/callback`
    flow = flowFor(remote, challenge, redirect, state)
    await mcp.auth(flow.provider, options)
    if (!flow.url || !isSafe(flow.url)) throw new Error('the page that it would open is not https.')
  } catch (error) {
    door.close()
    const cannotRegister =
      !clientId && (error instanceof mcp.RegistrationRejectedError || /registration/i.test(causeOf(error)))
    const way = 'If it has OAuth, register a client with it, and name that in its entry as "oauth": { "clientId": … }.'
    throw failure(cannotRegister ? `it does not let Pleach register (${causeOf(error)}). ${way}` : error)
  }

  const timer = setTimeout(() => answer.reject(new Error('the browser did not come back in ten minutes.')), patienceMs)
  const done = answer.promise
    .then(async (query) => {
      const [code, iss] = [query.get('code'), query.get('iss') ?? undefined]
      if (!code)
        throw new Error(
          `it answered ${query.get('error') ?? 'with no code'}. ${query.get('error_description') ?? ''}`.trim(),
        )
      await mcp.auth(flow.provider, { ...options, authorizationCode: code, iss })
    })
    .catch((error: unknown) => Promise.reject(failure(error)))
    .finally(() => {
      clearTimeout(timer)
      door.close()
    })
  return {
    url: flow.url.href,
    done,
    deliver(redirect) {
      const query = ofThis(redirect)
      if (!query)
        throw new PleachError(
          'InvalidInputError',
          'That is not the address that this sign-in ended at. Copy all of it from the browser.',
        )
      answer.resolve(query)
    },
    cancel: () => answer.reject(new Error('it was cancelled.')),
  }
}

interface Flow {
  readonly provider: mcp.OAuthClientProvider
  url?: URL
}

/** Each sign-in registers anew, since its port is new. Nothing is kept until it has succeeded. */
function flowFor({ server, grants, log }: Remote, challenge: Challenge, redirectUrl: string, state: string): Flow {
  const { clientId, clientSecret } = server.oauth ?? {}
  let client: mcp.StoredOAuthClientInformation | undefined = clientId
    ? { client_id: clientId, client_secret: clientSecret }
    : undefined
  let discovery: mcp.OAuthDiscoveryState | undefined
  let verifier = ''
  const flow: Flow = {
    provider: {
      redirectUrl,
      clientMetadata: clientMetadata(redirectUrl),
      sdkLogger: loggerTo(log),
      state: () => state,
      clientInformation: () => client,
      saveClientInformation: (given) => void (client = given),
      discoveryState: () => discovery,
      saveDiscoveryState: (found) => void (discovery = found),
      codeVerifier: () => verifier,
      saveCodeVerifier: (made) => void (verifier = made),
      redirectToAuthorization: (url) => void (flow.url = url),
      tokens: () => undefined,
      saveTokens: (tokens) =>
        grants.save(server, {
          client: pick(client as mcp.OAuthClientInformationFull & { issuer?: string }, [
            'client_id',
            'client_secret',
            'issuer',
            'token_endpoint_auth_method',
          ]),
          tokens,
          resourceMetadataUrl: challenge.resourceMetadataUrl?.href,
        }),
    },
  }
  return flow
}
