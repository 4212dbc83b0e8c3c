import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, PleachError } from '../../shared/errors.ts'
import type { Home } from '../system/home.ts'
import { readAddress, type Address } from './address.ts'
import { apiOver, type Connection } from './connection.ts'
import { connectOverHttp } from './http.ts'

const patienceMs = 120_000
const greetingMs = 2000
const pollMs = 20

export interface Starter {
  /** Whether this running host is asked to make way. Only an idle background host agrees. */
  replaces(address: Address): boolean
  /** Tries to start a host. Null when the home's host, new or not, is to be found by its address. */
  start(): Promise<Connection | null>
}

/** To whichever host owns the home at the time of each call. One is started whenever there is none. */
export function connectToHome(home: Home, starter: Starter): Connection {
  let attached: Promise<Connection | null> | null = null

  async function attach(): Promise<Connection | null> {
    const address = readAddress(home)
    // Silence comes from a busy host or from another program, and trying for the home's lock tells which.
    if (!address || (await greet(address, greetingMs)) !== 'host') return starter.start()
    const connection = connectOverHttp(address)
    return starter.replaces(address) && (await handOver(connection)) ? starter.start() : connection
  }

  return async (call) => {
    const deadline = Date.now() + patienceMs
    while (Date.now() < deadline) {
      const current = (attached ??= attach())
      const forget = (): void => {
        if (attached === current) attached = null
      }
      current.catch(forget)
      const connection = await current
      try {
        if (connection) return await connection(call)
      } catch (error) {
        if (hasCode(error, 'HostError')) forget()
        if (!hasCode(error, 'HostLeavingError')) throw error
      }
      forget()
      await sleep(pollMs)
    }
    throw unanswered(home)
  }
}

/** To the host that runs now, or null. */
export async function findHost(home: Home): Promise<Connection | null> {
  const address = readAddress(home)
  if (!address) return null
  const found = await greet(address, patienceMs)
  if (found === 'silence') throw unanswered(home)
  return found === 'host' ? connectOverHttp(address) : null
}

/** Asks a host to make way, and answers whether it has. */
export async function handOver(connection: Connection): Promise<boolean> {
  try {
    return await apiOver(connection).host.handOver()
  } catch (error) {
    if (hasCode(error, 'HostLeavingError', 'HostError')) return true
    throw error
  }
}

/** A killed host leaves its address, and whatever has its port by now must not get a call with the user's keys. */
async function greet(address: Address, waitMs: number): Promise<'host' | 'silence' | 'no host'> {
  const signal = AbortSignal.timeout(waitMs)
  return apiOver(connectOverHttp(address))
    .host.status({}, { signal })
    .then(({ hostId }) => (hostId === address.hostId ? 'host' : 'no host'))
    .catch(() => (signal.aborted ? 'silence' : 'no host'))
}

function unanswered(home: Home): PleachError {
  return new PleachError('HostError', `Another Pleach holds ${home.root} and does not answer. End it, and try again.`)
}
