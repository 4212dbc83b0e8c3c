import { hash } from 'node:crypto'
import { PassThrough } from 'node:stream'
import { isDeepStrictEqual } from 'node:util'
import type { Api } from '../../../shared/contract/index.ts'
import { hasCode, messageOf, PleachError } from '../../../shared/errors.ts'
import { nameOf, type Connected, type LinkState, type Machine, type Route } from '../../../shared/machines.ts'
import type { Variables } from '../../system/environment.ts'
import type { Home } from '../../system/home.ts'
import { Locks } from '../../system/locks.ts'
import { apiOver, type Connection } from '../connection.ts'
import { relayPort, type Port } from '../message-port.ts'
import { checkAnswers } from './checked.ts'
import { Gateway } from './gateway.ts'
import { install } from './install.ts'
import { Link } from './link.ts'
import { readRoutes, writeRoutes } from './saved-routes.ts'

/** A night with the lid closed. */
const keepSeconds = 16 * 3600

interface Known {
  readonly route: Route
  readonly link: Link
  readonly connection: Connection
  readonly removed: AbortController
  state: LinkState
}

interface Needs {
  readonly home: Home
  readonly local: Api
  /** This machine's variables. */
  environment(): Promise<Variables>
  onChange(machines: Machine[]): void
  /** Follows a machine's host until `removed` aborts, which also keeps it connected. */
  follow(id: string, api: Api, removed: AbortSignal): void
}

/** The other machines that the window shows. */
export class Machines {
  readonly #needs: Needs
  readonly #known = new Map<string, Known>()
  /** These last until the app quits, since a preview's session keeps its proxy's address. */
  readonly #gateways = new Map<string, Gateway>()
  readonly #changes = new Locks()
  #restored = false

  constructor(needs: Needs) {
    this.#needs = needs
  }

  /** The first call starts to connect to the saved ones. */
  list(): Machine[] {
    if (!this.#restored) {
      const routes = readRoutes(this.#needs.home)
      this.#restored = true
      for (const route of routes) this.#add(this.#prepare(route))
    }
    return [...this.#known].map(([id, { route, state }]) => ({ id, ...route, ...state }))
  }

  /** Connects now. A new machine joins the list once that has worked, and a known one keeps its folder. */
  connect(route: Route, mayInstall: boolean): Promise<Connected> {
    const id = idOf(route)
    return this.#changes.run(id, async () => {
      this.list()
      const before = this.#known.get(id)
      const machine =
        before && isDeepStrictEqual(before.route.sendEnv, route.sendEnv)
          ? before
          : this.#prepare({ ...route, from: before ? before.route.from : route.from })
      let start: string
      try {
        if (mayInstall) await install(machine.route, await this.#needs.environment())
        start = (await machine.link.connect()).directory
        if (!before) await this.#refuseTwin(machine)
      } catch (error) {
        if (machine !== before) await machine.link.close()
        if (hasCode(error, 'NotInstalledError') && !mayInstall) return { offer: messageOf(error) }
        throw error
      }
      if (machine === before) return { machineId: id, start }
      this.#add(machine)
      this.#save()
      if (before) await end(before)
      return { machineId: id, start }
    })
  }

  /** Its turns go on, and nothing there is deleted. */
  async disconnect(id: string): Promise<void> {
    const machine = this.#get(id)
    this.#known.delete(id)
    this.#save()
    await end(machine)
  }

  renewLinks(): void {
    for (const { link } of this.#known.values()) link.renew()
  }

  /** Serves a machine's contract on a port, and starts the port. */
  acceptPort(id: string, port: Port): void {
    relayPort(port, async (call) => this.#get(id).connection(call))
  }

  gatewayTo(id: string): Gateway {
    const gateway =
      this.#gateways.get(id) ?? new Gateway((host, port) => this.#known.get(id)?.link.dial(host, port) ?? ended())
    this.#gateways.set(id, gateway)
    return gateway
  }

  async close(): Promise<void> {
    for (const gateway of this.#gateways.values()) gateway.close()
    await Promise.all(Array.from(this.#known.values(), end))
  }

  #get(id: string): Known {
    const machine = this.#known.get(id)
    if (!machine) throw new PleachError('HostLeavingError', 'Pleach is no longer connected to that machine.')
    return machine
  }

  #prepare(route: Route): Known {
    const onState = (state: LinkState): void => {
      machine.state = state
      this.#needs.onChange(this.list())
    }
    const link = new Link(route, { environment: this.#needs.environment, keepSeconds, onState })
    const machine: Known = {
      route,
      link,
      connection: checkAnswers(link.call, nameOf(route)),
      removed: new AbortController(),
      state: { status: 'connecting', problem: null, installable: false },
    }
    return machine
  }

  #add(machine: Known): void {
    const id = idOf(machine.route)
    this.#known.set(id, machine)
    this.#needs.follow(id, apiOver(machine.connection), machine.removed.signal)
  }

  #save(): void {
    writeRoutes(
      this.#needs.home,
      Array.from(this.#known.values(), ({ route }) => route),
    )
    this.#needs.onChange(this.list())
  }

  /** The window tells machines apart by the ids in their data, so one data folder, or a copy of it, can be there once. */
  async #refuseTwin({ route, connection }: Known): Promise<void> {
    const others = [...this.#known.values()]
      .filter(({ state }) => state.status === 'connected')
      .map((other) => ({ name: nameOf(other.route), api: apiOver(other.connection) }))
    const own = await identityOf(apiOver(connection))
    for (const { name, api } of [{ name: 'this machine', api: this.#needs.local }, ...others]) {
      if (own.isDisjointFrom(await identityOf(api))) continue
      const message = `${nameOf(route)} has the same Pleach data as ${name}, whose projects are in the sidebar already.`
      throw new PleachError('RefusedError', message)
    }
  }
}

/** The same at every connection, so that text which waits for a machine finds it again. */
function idOf({ kind, target }: Route): string {
  return hash('sha256', `${kind} ${target}`).slice(0, 12)
}

async function identityOf(api: Api): Promise<Set<string>> {
  const [{ hostId }, { projects }] = await Promise.all([api.host.status(), api.projects.list()])
  return new Set([hostId, ...projects.map(({ id }) => id)])
}

function end({ removed, link }: Known): Promise<void> {
  removed.abort()
  return link.close()
}

function ended(): PassThrough {
  return new PassThrough().on('error', () => {}).end()
}
