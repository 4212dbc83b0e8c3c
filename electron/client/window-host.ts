import type { Api } from '../../shared/contract/index.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Home } from '../system/home.ts'
import { apiOver, connectDirectly, type Connection } from './connection.ts'
import { connectToHome } from './local-host.ts'
import { relayPort, type Port } from './message-port.ts'

interface OwnHost {
  readonly api: Api
  readonly stopped: Promise<void>
  stop(): Promise<void>
}

export interface WindowHost {
  readonly api: Api
  /** False while the window is the client of another host, whose agents outlive it. */
  readonly owned: boolean
  /** Resolves when the window's own host has stopped, as after `pleach stop`. */
  readonly stopped: Promise<void>
  /** Serves the contract on a port, and starts the port. */
  acceptPort(port: Port): void
  close(): Promise<void>
}

/**
 * Owns the home, takes it over from an idle background host, or is the client of a busy one until that leaves.
 * `startHost` answers null when another host owns the home.
 */
export async function hostForWindow(home: Home, startHost: () => Promise<OwnHost | null>): Promise<WindowHost> {
  const stopped = Promise.withResolvers<void>()
  const leaving = new PleachError('HostLeavingError', 'Pleach is stopping. Open it again.')
  let starting: Promise<OwnHost | null> | null = null
  let own: Connection | null = null
  let closed = false

  const toHome = connectToHome(home, {
    replaces: () => !own && !closed,
    async start() {
      if (own || closed) throw leaving
      const host = await (starting = startHost())
      if (!host) return null
      stopped.resolve(host.stopped)
      return (own = connectDirectly(host.api))
    },
  })
  const connection: Connection = (call) => (closed ? Promise.reject(leaving) : (own ?? toHome)(call))
  const api = apiOver(connection)
  await api.host.status()

  return {
    api,
    get owned() {
      return own !== null
    },
    stopped: stopped.promise,
    acceptPort: (port) => relayPort(port, connection),
    async close() {
      closed = true
      // A start that failed has told the call that asked for it.
      const host = await starting?.catch(() => null)
      await host?.stop()
    },
  }
}
