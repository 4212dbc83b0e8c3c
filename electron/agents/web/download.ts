import http from 'node:http'
import { isIP } from 'node:net'
import { pipeline, type Readable } from 'node:stream'
import { connect, type SecureContext } from 'node:tls'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { authorityOf, destinationOf, isAmong, type Destination } from '../../sandbox/network/destination.ts'
import { routeTo, tunnelThrough } from '../../sandbox/network/proxy.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Variables } from '../../system/environment.ts'
import { networkFor, ownCertificates, trusting } from '../providers/network.ts'

export interface Page {
  /** After redirects. */
  readonly url: string
  readonly status: number
  /** The `Content-Type` header. */
  readonly type: string
  readonly bytes: Buffer
}

interface Terms {
  /** They may name the user's proxy and certificates. */
  readonly env: Variables
  /** The only ports of this machine that may be reached. Nobody is asked about them. */
  readonly ownPorts: readonly number[]
  readonly signal: AbortSignal
  /** Throws unless the host may be reached. */
  approve(host: string): Promise<void>
}

const mostRedirects = 10
const largestPage = 5_000_000
const patienceSeconds = 30

/** A GET by the sandbox's rules for hosts, which each redirect meets anew. */
export async function download(address: string, terms: Terms): Promise<Page> {
  let url = URL.parse(address)
  for (let redirects = 0; redirects <= mostRedirects; redirects++) {
    const destination = url && destinationOf(url.href)
    if (!url || !destination) throw new Error(`${url?.href ?? address} is not a whole http or https address.`)
    if (url.username || url.password) throw new Error('An address with a login in it is not fetched.')
    const answer = await get(url, destination, terms)
    if ('bytes' in answer) return answer
    address = answer.location
    url = URL.parse(address, url.href)
  }
  throw new Error(`Gave up after ${mostRedirects} redirects, at ${address}.`)
}

async function get(url: URL, destination: Destination, terms: Terms): Promise<Page | { location: string }> {
  const over = new AbortController()
  const signal = AbortSignal.any([terms.signal, over.signal])
  let timer: NodeJS.Timeout | undefined
  const own = ['localhost', '127.0.0.1', '::1'].flatMap((host) => terms.ownPorts.map((port) => ({ host, port })))
  const isOwn = isAmong(own, destination)
  const judge = async (): Promise<null> => {
    if (!isOwn) await terms.approve(destination.host)
    // The user's time to answer does not count.
    const late = new Error(`${url.href} did not arrive in ${patienceSeconds} seconds.`)
    timer = setTimeout(() => over.abort(late), patienceSeconds * 1000)
    return null
  }
  const exchange = async (): Promise<Page | { location: string }> => {
    const secure = url.protocol === 'https:' ? trusting(await ownCertificates(networkFor(url.href, terms.env))) : null
    const options = { env: isOwn ? {} : terms.env, registries: own, judge }
    const request = await requestBy(
      await routeTo(options, secure ? 'https' : 'http', destination),
      url,
      destination,
      secure,
    )
    if (signal.aborted) request.destroy()
    signal.addEventListener('abort', () => request.destroy())
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', reject).end()
    })
    const { statusCode: status = 0, headers } = response
    if (status >= 300 && status < 400 && headers.location) return { location: headers.location }
    return { url: url.href, status, type: headers['content-type'] ?? '', bytes: await bodyOf(response, url) }
  }
  try {
    return await unlessAborted(exchange(), signal)
  } catch (error) {
    // A name with several addresses fails with one error for each, and no message of its own.
    throw error instanceof AggregateError ? error.errors[0] : error
  } finally {
    clearTimeout(timer)
    over.abort()
  }
}

async function requestBy(
  route: Awaited<ReturnType<typeof routeTo>>,
  url: URL,
  destination: Destination,
  secureContext: SecureContext | null,
): Promise<http.ClientRequest> {
  const path = url.pathname + url.search
  const headers = {
    host: url.host,
    'user-agent': 'Pleach',
    accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
    'accept-encoding': 'gzip, br',
  }
  if ('upstream' in route && !secureContext) return route.upstream('GET', url.origin + path, headers)
  const socket = 'socket' in route ? route.socket : await tunnelThrough(route.upstream, authorityOf(destination))
  const { host } = destination
  const secured = secureContext && connect({ socket, host, servername: isIP(host) ? undefined : host, secureContext })
  return http.request({ path, headers, createConnection: () => secured ?? socket })
}

async function bodyOf(response: http.IncomingMessage, url: URL): Promise<Buffer> {
  const packing = response.headers['content-encoding'] ?? ''
  const unpack = packing === 'br' ? createBrotliDecompress() : /gzip|deflate/.test(packing) ? createUnzip() : null
  // A failure reaches the loop below through the last stream.
  const body: Readable = unpack ? pipeline(response, unpack, () => {}) : response
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length
    if (size > largestPage)
      throw new Error(`${url.href} is over the limit of ${largestPage / 1e6} MB. Download it with the shell.`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
