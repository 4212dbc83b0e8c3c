import http from 'node:http'
import https from 'node:https'
import { unescape } from 'node:querystring'
import type { Variables } from '../../system/environment.ts'
import { isInRange } from './addresses.ts'
import { type Destination, destinationOf } from './destination.ts'

/** Starts a request to the user's own proxy, with its credentials. */
export type Upstream = (method: string, target: string, headers: http.OutgoingHttpHeaders) => http.ClientRequest

/** The proxy that the user's variables name for this destination, if any. */
export function upstreamFor(env: Variables, scheme: 'http' | 'https', destination: Destination): Upstream | null {
  const name = [`${scheme}_proxy`, 'all_proxy'].flatMap((lower) => [lower, lower.toUpperCase()]).find((one) => env[one])
  if (!name || isExempt(env.no_proxy || env.NO_PROXY || '', destination)) return null
  const address = (env[name] ?? '').replace(/^(?!\w+:\/\/)/, 'http://')
  const proxy = destinationOf(address)
  if (!proxy) throw new Error(`${name} is not an http or https address, and Pleach can use no other kind of proxy.`)
  const { protocol, username, password } = new URL(address)
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64')
  const credentials = username || password ? { 'proxy-authorization': `Basic ${login}` } : {}
  // Left alone, Node would check the proxy's certificate against the Host header, which names the destination.
  const servername = /^[\d.]+$|:/.test(proxy.host) ? '' : proxy.host
  return (method, path, headers) =>
    (protocol === 'https:' ? https : http).request({
      ...proxy,
      servername,
      agent: false,
      method,
      path,
      headers: { ...headers, ...credentials },
    })
}

/** Whether a NO_PROXY list names the destination: by domain, address or block, with or without a port. */
export function isExempt(list: string, { host, port }: Destination): boolean {
  return list.split(/[\s,]+/).some((entry) => {
    if (entry === '*' || isInRange(entry, host)) return true
    const named = destinationOf(`http://${entry.replace(/^\*?\./, '')}`)
    if (!named || (/:\d+$/.test(entry) && named.port !== port)) return false
    return host === named.host || host.endsWith(`.${named.host}`)
  })
}
