import { hash, randomUUID } from 'node:crypto'
import { json, text } from 'node:stream/consumers'
import { listen, notesOverHttp } from './served.ts'

export interface GuardedServer {
  readonly url: string
  /** The tokens that it takes now. */
  readonly access: Set<string>
  readonly refresh: Set<string>
  /** The grants that it has answered, and its registrations. */
  readonly events: string[]
  /** The scope that it wants of a token. */
  scope: string
}

/** The notes behind an authorization server, which checks PKCE, the redirect and the resource, and takes each refresh token once. */
export async function serveGuarded(options?: Parameters<typeof notesOverHttp>[0]): Promise<GuardedServer> {
  const notes = notesOverHttp(options)
  const clients = new Map<string, string[]>()
  const codes = new Map<string, URLSearchParams>()
  const scopes = new Map<string, string>()

  const issuer: string = await listen(async (request, response) => {
    const send = (status: number, body: object): unknown =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    const { pathname, searchParams: query } = new URL(request.url!, issuer)
    if (request.headers['x-team']) return send(400, { error: "This is the MCP server's header." })
    if (pathname === '/.well-known/oauth-authorization-server') {
      const endpoints = ['authorization', 'token', 'registration'].map((name) => [
        `${name}_endpoint`,
        `${issuer}/${name}`,
      ])
      const supported = { response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] }
      return send(200, { issuer, ...Object.fromEntries(endpoints), ...supported })
    }
    if (pathname === '/registration') {
      const [client, client_id] = [(await json(request)) as { redirect_uris: string[] }, randomUUID()]
      clients.set(client_id, client.redirect_uris)
      guarded.events.push('registration')
      return send(201, { ...client, client_id })
    }
    if (pathname === '/authorization') {
      const [redirect, code] = [query.get('redirect_uri')!, randomUUID()]
      const isKnown = query.get('client_id') === 'by-hand' || clients.get(query.get('client_id')!)?.includes(redirect)
      if (!isKnown || query.get('resource') !== guarded.url) return send(400, { error: 'invalid_request' })
      codes.set(code, query)
      return response.writeHead(302, { location: `${redirect}?code=${code}&state=${query.get('state')}` }).end()
    }
    if (pathname !== '/token') return send(404, {})
    const form = new URLSearchParams(await text(request))
    const asked = codes.get(form.get('code')!)
    const isProved =
      asked?.get('code_challenge') === hash('sha256', form.get('code_verifier') ?? '', 'base64url') &&
      ['redirect_uri', 'client_id'].every((name) => asked.get(name) === form.get(name))
    if (!isProved && !guarded.refresh.delete(form.get('refresh_token')!)) return send(400, { error: 'invalid_grant' })
    const scope = asked?.get('scope') ?? scopes.get(form.get('refresh_token')!) ?? ''
    const [access_token, refresh_token] = [randomUUID(), randomUUID()]
    guarded.access.add(access_token)
    guarded.refresh.add(refresh_token)
    scopes.set(access_token, scope).set(refresh_token, scope)
    guarded.events.push(`${form.get('grant_type')} ${scope}`)
    return send(200, { access_token, refresh_token, scope, token_type: 'Bearer' })
  })

  const origin: string = await listen((request, response) => {
    if (request.url === '/about') {
      const about = { resource: guarded.url, authorization_servers: [issuer] }
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(about))
    }
    const token = request.headers.authorization?.replace('Bearer ', '') ?? ''
    const refuse = (status: number, error: string): unknown => {
      const challenge = `Bearer error="${error}", scope="${guarded.scope}", resource_metadata="${origin}/about"`
      return response.writeHead(status, { 'www-authenticate': challenge }).end()
    }
    if (!guarded.access.has(token)) return refuse(401, 'invalid_token')
    return scopes.get(token)?.includes(guarded.scope) ? notes(request, response) : refuse(403, 'insufficient_scope')
  })
  const guarded: GuardedServer = {
    url: `${origin}/mcp`,
    access: new Set(),
    refresh: new Set(),
    events: [],
    scope: 'read',
  }
  return guarded
}
