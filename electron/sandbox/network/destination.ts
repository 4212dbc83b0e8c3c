import { isIP } from 'node:net'

export interface Destination {
  /** A name in lower-case ASCII with no final dot, or an address in its usual spelling with no brackets. */
  readonly host: string
  readonly port: number
}

const longestName = 253

/** Where an http or https URL leads, in one spelling whichever the URL has. Null for anything else. */
export function destinationOf(address: string): Destination | null {
  const url = URL.parse(address)
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return null
  const host = unmapped(url.hostname.replace(/^\[|\]$|\.$/g, ''))
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80))
  const isName = host.length <= longestName && /^[\w-]+(\.[\w-]+)*$/.test(host)
  return port > 0 && (isName || isIP(host)) ? { host, port } : null
}

export function authorityOf({ host, port }: Destination): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

export function isAmong(destinations: readonly Destination[], { host, port }: Destination): boolean {
  return destinations.some((other) => other.host === host && other.port === port)
}

function unmapped(host: string): string {
  const groups = /^::ffff:(\w+):(\w+)$/.exec(host)?.slice(1)
  return groups ? Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex').join('.') : host
}
