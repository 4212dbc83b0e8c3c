import type { LookupAddress } from 'node:dns'
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import http from 'node:http'
import { connect, isIP, type Socket } from 'node:net'
import { networkInterfaces } from 'node:os'
import { type Duplex, pipeline } from 'node:stream'
import { messageOf } from '../../../shared/errors.ts'
import type { Variables } from '../../system/environment.ts'
import { isLocalAddress } from './addresses.ts'
import { authorityOf, type Destination, destinationOf, isAmong } from './destination.ts'
import { type Upstream, upstreamFor } from './upstream.ts'

export interface ProxyOptions {
  /** The user's own variables, which may name a proxy to go through. */
  readonly env: Variables
  /** The reason to refuse, or null. It is asked about registries too, and may take as long as the user does. */
  readonly judge: (destination: Destination) => Promise<string | null>
  /** The only destinations that may lie on this machine or its link. */
  readonly registries?: readonly Destination[]
  /** Hears every refusal, since few programs show the body of a 403. */
  readonly onRefusal?: (reason: string) => void
}

type Route = { readonly upstream: Upstream } | { readonly socket: Socket }

class Refusal extends Error {
  readonly status: number

  constructor(status: number, reason: string) {
    super(reason)
    this.status = status
  }
}

const hopByHop = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/

/** A sandbox's only way to the network. It does not listen: hand it each socket as a `connection` event. */
export function createProxy(options: ProxyOptions): http.Server {
  const server = http.createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 })
  server.on('connect', (request, client, head) => {
    client.on('error', () => client.destroy())
    tunnel(options, request.url ?? '', client, head).catch((error: unknown) => {
      const { status, headers, body } = answerTo(error, request)
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
      client.resume().end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`)
    })
  })
  server.on('request', (request, response) => {
    forward(options, request, response).catch((error: unknown) => {
      const { status, headers, body } = answerTo(error, request)
      if (response.headersSent) response.destroy()
      else response.writeHead(status, headers).end(body)
    })
  })
  return server
}

function answerTo(
  error: unknown,
  request: http.IncomingMessage,
): { status: number; headers: Record<string, string>; body: string } {
  // A name with several addresses fails with one error for each, and no message of its own.
  const cause = (error instanceof AggregateError ? error.errors : [error]).map(messageOf).join(', ')
  const [status, body] =
    error instanceof Refusal ? [error.status, cause] : [502, `Cannot reach ${request.url}: ${cause}`]
  const length = String(Buffer.byteLength(body))
  return {
    status,
    body,
    headers: { 'content-type': 'text/plain; charset=utf-8', 'content-length': length, connection: 'close' },
  }
}

/** Judges a destination, and opens the way to it. */
export async function routeTo(
  options: ProxyOptions,
  scheme: 'http' | 'https',
  destination: Destination,
): Promise<Route> {
  const { host, port } = destination
  const refuse = (reason: string): never => {
    options.onRefusal?.(reason)
    throw new Refusal(403, reason)
  }
  const refuseLocal = (addresses: readonly string[]): void => {
    if (isAmong(options.registries ?? [], destination)) return
    const own = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address))
    if (!addresses.some((address) => isLocalAddress(address, own))) return
    refuse(`${authorityOf(destination)} is on this machine or its link, which no command in the sandbox may reach.`)
  }

  // No answer could allow such an address, so nobody is asked.
  if (isIP(host)) refuseLocal([host])
  const reason = await options.judge(destination)
  if (reason !== null) refuse(reason)

  // Only now, since a look-up alone would carry a name's text to whoever serves its domain.
  const upstream = upstreamFor(options.env, scheme, destination)
  const addresses = await lookup(host, { all: true }).catch((error: unknown): LookupAddress[] => {
    // Behind a proxy, it is often the only one that can resolve outside names.
    if (upstream) return []
    throw error
  })
  refuseLocal(addresses.map(({ address }) => address))
  if (upstream) return { upstream }

  const socket = connect({
    host,
    port,
    lookup: (_name, _options, found) => found(null, addresses),
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 1000,
    allowHalfOpen: scheme === 'https',
    noDelay: true,
  })
  await once(socket, 'connect')
  return { socket }
}

async function tunnel(options: ProxyOptions, authority: string, client: Duplex, head: Buffer): Promise<void> {
  const destination = /^[^/\\?#@]+:\d+$/.test(authority) ? destinationOf(`http://${authority}`) : null
  if (!destination) throw new Refusal(400, 'CONNECT takes a host and a port, such as example.com:443.')
  const route = await routeTo(options, 'https', destination)
  const remote = 'socket' in route ? route.socket : await tunnelThrough(route.upstream, authorityOf(destination))
  if (client.destroyed) return void remote.destroy()
  client.write('HTTP/1.1 200 Connection Established\r\n\r\n')
  remote.write(head)
  // A failure destroys both sockets, which is all that a tunnel can tell either end.
  pipeline(client, remote, () => {})
  pipeline(remote, client, () => {})
}

export function tunnelThrough(upstream: Upstream, authority: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const request = upstream('CONNECT', authority, { host: authority, connection: 'keep-alive' })
    request.on('error', reject).end()
    request.on('connect', ({ statusCode = 0 }, socket, head) => {
      socket.unshift(head)
      if (statusCode >= 200 && statusCode < 300) return resolve(socket)
      socket.destroy()
      reject(new Error(`the user's own proxy answered ${statusCode}.`))
    })
  })
}

async function forward(
  options: ProxyOptions,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const { method = 'GET', url = '' } = request
  // The path goes on as it came: parsing it as a URL would respell it.
  const [, origin = '', rest = ''] = /^(http:\/\/[^/\\?#]+)(.*)$/i.exec(url) ?? []
  const destination = destinationOf(origin)
  if (!destination) throw new Refusal(400, 'This is a proxy. Ask it for a whole http:// address, or use CONNECT.')
  const route = await routeTo(options, 'http', destination)
  if (response.destroyed) {
    if ('socket' in route) route.socket.destroy()
    return
  }

  // The Host header is the judged one, or a shared server could be asked for another of its sites.
  const host = authorityOf(destination).replace(/:80$/, '')
  const headers = { ...endToEnd(request), host }
  const path = rest.replace(/^\/?/, '/')
  const onward =
    'socket' in route
      ? http.request({ method, path, headers, createConnection: () => route.socket })
      : route.upstream(method, `http://${host}${path}`, headers)
  response.on('close', () => onward.destroy())
  request.pipe(onward)
  const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
    onward.on('response', resolve).on('error', reject)
  })
  // Node frames the body anew, as this client's version of HTTP needs.
  const { 'transfer-encoding': _framing, ...answered } = endToEnd(answer)
  response.writeHead(answer.statusCode ?? 502, answered).flushHeaders()
  pipeline(answer, response, () => {})
}

function endToEnd({ headers }: http.IncomingMessage): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.test(name)))
}
