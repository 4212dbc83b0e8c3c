import { on, once } from 'node:events'
import { createConnection, createServer, type AddressInfo, type Server, type Socket } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { launchAside, type LaunchedAside } from '../processes/launch-aside.ts'
import type { Owner } from '../processes/owner.ts'
import { listProcesses } from '../processes/table.ts'
import { entryPoint } from '../system/entry-points.ts'
import { newId } from '../system/ids.ts'
import { bubblewrapArguments } from './bubblewrap.ts'
import type { Order } from './launcher/confined.ts'
import type { Layout } from './layout.ts'
import type { Monitor } from './monitor/client.ts'
import type { Destination } from './network/destination.ts'
import { ForwardedPorts } from './ports.ts'
import { seatbeltProfile } from './seatbelt.ts'

export interface EnclosurePlan {
  /** bubblewrap, or `sandbox-exec`. */
  readonly program: string
  readonly layout: Layout
  /** For its socket, out of every sandbox's sight. */
  readonly folder: string
  readonly owner: Owner
  /** The first of the workspace's ports. */
  readonly port: number
  /** Takes each connection that is meant for the proxy. */
  readonly toProxy: (socket: Socket) => void
  /** The registries on this machine. Tools reach `localhost` without the proxy. */
  readonly localRegistries: readonly Destination[]
  /** Null on macOS. */
  readonly monitor: Monitor | null
}

type Report = { port: number } | { listener: number } | { ready: true }

/** Above the ports that Linux hands to outgoing connections. */
const proxyPortInside = 61_080
const startMs = 30_000

/** One running sandbox: its first process, and the ways in and out. */
export class Enclosure {
  readonly id = newId()
  readonly socket: string
  proxyPort = proxyPortInside
  /** Null on macOS, where a sandbox has no network of its own. */
  ports: ForwardedPorts | null = null
  isAlive = true
  readonly #plan: EnclosurePlan
  readonly #servers: Server[] = []
  readonly #connections = new Set<Socket>()
  #launched: LaunchedAside | undefined

  private constructor(plan: EnclosurePlan) {
    this.#plan = plan
    this.socket = join(plan.folder, this.id.slice(-12))
  }

  static async start(plan: EnclosurePlan): Promise<Enclosure> {
    const enclosure = new Enclosure(plan)
    try {
      await enclosure.#start()
      return enclosure
    } catch (error) {
      await enclosure.close()
      throw error
    }
  }

  /** On Linux, all that runs in it ends. */
  async close(): Promise<void> {
    this.#shut()
    const launched = this.#launched
    const leave = async (): Promise<void> => {
      launched?.child.disconnect()
      await Promise.race([launched?.exited, sleep(1000, null, { ref: false })])
    }
    // On macOS it carries the output of what was left running until that ends, and its owner ends the rest.
    if (this.#plan.monitor) await launched?.end(leave)
    else await leave()
  }

  #shut(): void {
    this.isAlive = false
    this.ports?.close()
    for (const server of this.#servers.splice(0)) server.close()
    for (const socket of this.#connections) socket.destroy()
  }

  async #start(): Promise<void> {
    const { layout, monitor, owner, port } = this.#plan
    const command = [this.#plan.program, ...(await this.#arguments())]
    const env = 'electron' in process.versions ? ['/usr/bin/env', 'ELECTRON_RUN_AS_NODE=1'] : []
    const ports = monitor ? [proxyPortInside, ...this.#plan.localRegistries.map((each) => each.port)] : []
    command.push(
      ...env,
      process.execPath,
      '--max-semi-space-size=1',
      entryPoint('launcher'),
      ...[...new Set(ports)].map(String),
    )
    const launched = launchAside({ command, cwd: '/', env: {}, owner }, 'channel')
    this.#launched = launched
    const { child, exited } = launched
    const failed = new AbortController()
    void exited.then(({ how }) => {
      this.#shut()
      failed.abort(new Error(launched.lastErrors() || `It ${how}.`))
    })
    const signal = AbortSignal.any([failed.signal, AbortSignal.timeout(startMs)])
    try {
      for await (const [report, server] of on(child, 'message', { signal }) as AsyncIterable<[Report, Server]>) {
        if ('ready' in report) break
        if ('port' in report) this.#serveOutwards(server, report.port)
        else {
          const outer = (await launched.launched).pid
          const pid = (await listProcesses()).find(({ parent }) => parent === outer)?.pid ?? 0
          await monitor!.calls.confine(this.id, { pid, listener: report.listener }, layout)
          this.ports = new ForwardedPorts({ pid, waysOut: new Set(ports).size }, port, (inner, socket) =>
            this.#pass({ port: inner }, socket),
          )
          child.send({ taken: true }, () => {})
        }
      }
    } catch (error) {
      throw signal.aborted ? (signal.reason as Error) : error
    }
    const door = createServer({ pauseOnConnect: true }, (socket) => this.#pass({ launch: true }, socket))
    this.#servers.push(door)
    await once(door.listen(this.socket), 'listening')
  }

  async #arguments(): Promise<string[]> {
    const { layout, monitor, port } = this.#plan
    if (monitor) return bubblewrapArguments(layout)
    const proxy = createServer().listen(0, '127.0.0.1')
    await once(proxy, 'listening')
    this.proxyPort = (proxy.address() as AddressInfo).port
    this.#serveOutwards(proxy, this.proxyPort)
    return ['-p', seatbeltProfile(layout, { proxyPort: this.proxyPort, port, socket: this.socket })]
  }

  #serveOutwards(server: Server, port: number): void {
    const registry = this.#plan.localRegistries.find((each) => each.port === port)
    this.#servers.push(server)
    server.on('connection', (socket) => {
      this.#connections.add(socket.on('close', () => this.#connections.delete(socket)))
      // A failure closes both ends, which is all that either can be told.
      if (registry) pipeline(socket, createConnection(registry), socket, () => {})
      else this.#plan.toProxy(socket)
    })
  }

  #pass(order: Order, socket: Socket): void {
    this.#launched!.child.send(order, (error) => error && socket.destroy(), socket)
  }
}
