import { readFile } from 'node:fs/promises'
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls'
import type { Environment } from './catalog.ts'

/** The way to a provider, as the caller's environment gives it. The process's own may be another. */
export interface Network {
  readonly proxy: string | null
  readonly noProxy: string
  /** Files of certificates to trust, beside Node's and the system's. */
  readonly certificateFiles: readonly string[]
}

export const isThisMachine = (hostname: string): boolean =>
  /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname)

export function networkFor(address: string, env: Environment): Network {
  const { protocol, hostname } = new URL(address)
  const secure = protocol === 'https:'
  const valueOf = (name: string): string => (env[name] || env[name.toUpperCase()] || '').trim()
  const proxy = [secure ? 'https_proxy' : '', 'http_proxy', 'all_proxy'].map(valueOf).find(Boolean)
  return {
    // To a proxy, `localhost` is the proxy's own machine.
    proxy: !proxy || isThisMachine(hostname) ? null : proxy.includes('://') ? proxy : `http://${proxy}`,
    noProxy: valueOf('no_proxy'),
    certificateFiles: secure ? [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE].flatMap((file) => file || []) : [],
  }
}

export async function ownCertificates({ certificateFiles }: Network): Promise<string[]> {
  // A variable that names a file which is gone is no failure until a certificate is refused, and that names it.
  const files = await Promise.allSettled(certificateFiles.map((file) => readFile(file, 'utf8')))
  return files.flatMap((file) => (file.status === 'fulfilled' ? file.value : []))
}

export function trusting(own: readonly string[]): SecureContext {
  return createSecureContext({ ca: [...getCACertificates(), ...getCACertificates('system'), ...own] })
}

/**
 * The class behind Node's own `fetch`, which spares each agent a second copy of undici. All copies share their default
 * dispatcher under this symbol. Null where that is of another class, as under `NODE_USE_ENV_PROXY`.
 */
export function nodesOwnAgent(): (new (options: object) => object) | null {
  // Node loads its copy at the first use of any of its classes.
  Response.error()
  const shared = (globalThis as Record<symbol, object | undefined>)[Symbol.for('undici.globalDispatcher.1')]
  return shared?.constructor.name === 'Agent' ? (shared.constructor as new (options: object) => object) : null
}

/** Each keeps its connections open for the next request. */
const clients = new Map<string, typeof fetch>()

/** A `fetch` that uses that network, and waits for as long as its caller does. Node's own gives up after 300 s. */
export async function fetchFor({ baseUrl, network }: { baseUrl: string; network: Network }): Promise<typeof fetch> {
  const own = await ownCertificates(network)
  const key = JSON.stringify([baseUrl, network, own])
  if (!clients.has(key)) {
    const proxy = network.proxy ?? ''
    const tls = [baseUrl, proxy].some((address) => address.startsWith('https:')) ? { secureContext: trusting(own) } : {}
    const options = { connect: tls, headersTimeout: 0, bodyTimeout: 0 }
    const Agent = proxy ? null : nodesOwnAgent()
    if (Agent) {
      const dispatcher = new Agent(options)
      clients.set(key, (address, request) => fetch(address, { ...request, dispatcher } as RequestInit))
    } else {
      const undici = await import('undici')
      const proxies = { httpProxy: proxy, httpsProxy: proxy, noProxy: network.noProxy, requestTls: tls, proxyTls: tls }
      const dispatcher = new undici.EnvHttpProxyAgent({ ...options, ...proxies })
      const routed: typeof undici.fetch = (address, request) => undici.fetch(address, { ...request, dispatcher })
      clients.set(key, routed as unknown as typeof fetch)
    }
  }
  return clients.get(key)!
}
