import * as mcp from '@modelcontextprotocol/client'
import type { Variables } from '../../system/environment.ts'
import { fetchFor, networkFor } from '../providers/network.ts'
import { loggerTo } from './connect.ts'
import { takesSignIn, type RemoteServer } from './entry.ts'
import { accountOf, type Grant, type Grants } from './grants.ts'

export interface Remote {
  readonly server: RemoteServer
  readonly env: Variables
  readonly grants: Grants
  log(this: void, line: string): void
}

/** What a server's refusal says of how to sign in. */
export interface Challenge {
  readonly resourceMetadataUrl?: URL
  readonly scope?: string
}

class SignInNeeded extends Error {
  readonly challenge: Challenge

  constructor(challenge: Challenge) {
    super('It asks for a sign-in.')
    this.challenge = challenge
  }
}

const authMs = 30_000

/** Null unless a sign-in could mend the failure. */
export function challengeOf(error: unknown): Challenge | null {
  if (error instanceof SignInNeeded) return error.challenge
  if (error instanceof mcp.InsufficientScopeError)
    return { resourceMetadataUrl: error.resourceMetadataUrl, scope: error.requiredScope }
  return error instanceof mcp.SdkError && error.code === mcp.SdkErrorCode.ClientHttpAuthentication ? {} : null
}

/** Through the caller's proxy, and with the caller's certificates. */
function fetchWith(env: Variables): mcp.FetchLike {
  return async (address, request) => {
    const { origin } = new URL(address)
    return (await fetchFor({ baseUrl: origin, network: networkFor(origin, env) }))(address, request)
  }
}

/** For an authorization server, which gets none of the MCP server's headers. The SDK knows only Node's own `Response`. */
export function authFetch(env: Variables): mcp.FetchLike {
  return async (address, request) => {
    const answer = await fetchWith(env)(address, { ...request, signal: AbortSignal.timeout(authMs) })
    return new Response(answer.body, { status: answer.status, headers: [...answer.headers] })
  }
}

export function remoteTransport(remote: Remote, older: boolean): mcp.Transport {
  const { server, env, grants } = remote
  let sent: string | undefined
  const authProvider: mcp.AuthProvider = {
    token: async () => (sent = (await grants.find(server))?.tokens.access_token),
    async onUnauthorized({ response }) {
      const { resourceMetadataUrl, scope } = mcp.extractWWWAuthenticateParams(response)
      const refused = sent
      const isRenewed = await grants.locks.run(accountOf(server), async () => {
        const grant = await grants.find(server)
        return grant !== null && (grant.tokens.access_token !== refused || refresh(remote, grant))
      })
      if (!isRenewed) throw new SignInNeeded({ resourceMetadataUrl, scope })
    },
  }
  const options = {
    requestInit: { headers: server.headers },
    fetch: fetchWith(env),
    ...(takesSignIn(server) && { authProvider }),
  }
  return older || server.type === 'sse'
    ? new mcp.SSEClientTransport(new URL(server.url), options)
    : failingWhenCut(
        new mcp.StreamableHTTPClientTransport(new URL(server.url), { ...options, onInsufficientScope: 'throw' }),
      )
}

/** The SDK goes on waiting for an answer whose stream has broken, and a call holds its workspace meanwhile. */
function failingWhenCut(transport: mcp.StreamableHTTPClientTransport): mcp.Transport {
  const unanswered = new Set<unknown>()
  const send = transport.send.bind(transport)
  // A client calls the listener that it finds before its own.
  // oxlint-disable-next-line unicorn/prefer-add-event-listener
  transport.onmessage = (message) => {
    if (mcp.isJSONRPCResponse(message)) unanswered.delete(message.id)
  }
  transport.send = (message, options) => {
    if (!mcp.isJSONRPCRequest(message) || options?.onRequestStreamEnd) return send(message, options)
    const { id } = message
    const error = {
      code: mcp.INTERNAL_ERROR,
      message: 'the connection broke before it answered. It may have done the work.',
    }
    const onRequestStreamEnd = (): void => {
      if (unanswered.has(id)) transport.onmessage?.({ jsonrpc: '2.0', id, error })
    }
    unanswered.add(id)
    return send(message, { ...options, onRequestStreamEnd })
  }
  return transport
}

export function clientMetadata(redirect: string): mcp.OAuthClientMetadata {
  return {
    client_name: 'Pleach',
    redirect_uris: [redirect],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  }
}

/** False where the user has to sign in again. Nothing is registered or opened without them. */
async function refresh({ server, env, grants, log }: Remote, grant: Grant): Promise<boolean> {
  if (!grant.tokens.refresh_token) return false
  // Without one, the SDK takes the client for a machine's. No browser is ever sent there.
  const redirectUrl = 'http://127.0.0.1/callback'
  let isRevoked = false
  const provider: mcp.OAuthClientProvider = {
    redirectUrl,
    clientMetadata: clientMetadata(redirectUrl),
    sdkLogger: loggerTo(log),
    clientInformation: () => grant.client,
    tokens: () => (isRevoked ? undefined : grant.tokens),
    saveTokens: (tokens) => grants.save(server, { ...grant, tokens }),
    invalidateCredentials: () => void (isRevoked = true),
    redirectToAuthorization() {},
    saveCodeVerifier() {},
    codeVerifier: () => '',
  }
  const resourceMetadataUrl = URL.parse(grant.resourceMetadataUrl ?? '') ?? undefined
  const result = await mcp.auth(provider, { serverUrl: server.url, resourceMetadataUrl, fetchFn: authFetch(env) })
  if (isRevoked) await grants.forget(server)
  return result === 'AUTHORIZED'
}
