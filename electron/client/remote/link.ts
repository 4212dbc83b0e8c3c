import type { Duplex } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, messageOf, PleachError } from '../../../shared/errors.ts'
import { nameOf, type LinkState, type Route } from '../../../shared/machines.ts'
import { contractDigest } from '../../system/contract-digest.ts'
import type { Variables } from '../../system/environment.ts'
import type { Call, Connection } from '../connection.ts'
import { OpenCall, toError } from './calls.ts'
import { Channel } from './channel.ts'
import type { Failure, Greeting, Hello, Reply, Request } from './frames.ts'
import { reach } from './reach.ts'
import { Tunnels } from './tunnels.ts'
import { parseLine, type Wire } from './wire.ts'

const firstPauseMs = 200
const longestPauseMs = 10_000
/** A host that has to start may first recover from a crash. */
const welcomeMs = 150_000
const byeMs = 2000

export interface LinkOptions {
  /** This machine's variables, for the command that leads there. Only those that the route names are sent. */
  environment(): Promise<Variables>
  /** How long the host keeps answers for this client after a cut. */
  readonly keepSeconds: number
  /** How long calls wait for a new connection; by default for ever. */
  readonly patienceSeconds?: number
  onState(state: LinkState): void
}

/** A connection to another machine's host that outlasts cuts. Calls wait meanwhile, and none runs twice. */
export class Link {
  readonly #route: Route
  readonly #options: LinkOptions
  readonly #calls = new Map<number, OpenCall>()
  readonly #closed = new AbortController()
  readonly #tunnels = new Tunnels({ send: (frame) => this.#channel.send(frame), room: () => this.#channel.room() })
  #channel = this.#newChannel()
  #id: string | null = null
  #lastNumber = 0
  #live: { readonly wire: Wire; readonly greeting: Greeting; readonly ended: Promise<void> } | null = null
  #connecting: Promise<Greeting> | null = null
  #isMending = false
  #hurry = (): void => {}

  constructor(route: Route, options: LinkOptions) {
    this.#route = route
    this.#options = options
  }

  readonly call: Connection = async (call) => {
    while (true) {
      try {
        return await this.#callOnce(call)
      } catch (error) {
        if (!hasCode(error, 'HostLeavingError') || this.#closed.signal.aborted) throw error
        await sleep(firstPauseMs)
      }
    }
  }

  /** Tries once and now, even after a failure that needs the user. A call connects by itself, and tries for longer. */
  async connect(): Promise<Greeting> {
    return this.#live?.greeting ?? (this.#connecting ??= this.#attach().finally(() => (this.#connecting = null)))
  }

  /** After a sleep the connection is usually dead, which its silence would take 25 seconds to show. */
  renew(): void {
    this.#live?.wire.cut()
    this.#hurry()
  }

  /** A TCP connection that the host makes. */
  dial(host: string, port: number): Duplex {
    const id = ++this.#lastNumber
    this.#channel.send({ type: 'dial', id, host, port })
    const tunnel = this.#tunnels.open(id)
    if (this.#closed.signal.aborted) this.#tunnels.endAll()
    void this.#mend()
    return tunnel
  }

  /** Turns go on there. */
  async close(): Promise<void> {
    this.#channel.send({ type: 'bye' })
    this.#channel.close()
    this.#closed.abort()
    this.#hurry()
    this.#failCalls(this.#left())
    this.#tunnels.endAll()
    const live = this.#live
    await Promise.race([live?.ended, sleep(byeMs, null, { ref: false })])
    live?.wire.cut()
  }

  #left(): PleachError {
    return new PleachError('HostLeavingError', `Pleach is no longer connected to ${nameOf(this.#route)}.`)
  }

  #newChannel(): Channel<Reply, Request> {
    return new Channel((reply) => {
      if (reply.type === 'bytes' || reply.type === 'hang-up') this.#tunnels.take(reply)
      else this.#calls.get(reply.id)?.take(reply)
    })
  }

  #callOnce({ area, name, input, signal }: Call): Promise<unknown> {
    signal?.throwIfAborted()
    if (this.#closed.signal.aborted) throw this.#left()
    const id = ++this.#lastNumber
    // A call's `env` is all of this machine's variables, keys among them.
    this.#channel.send({ type: 'call', id, area, name, input: { ...(input as object), env: undefined } })
    const abort = (): void => call.abort(signal?.reason)
    const call = new OpenCall((isOver) => {
      this.#calls.delete(id)
      signal?.removeEventListener('abort', abort)
      if (!isOver) this.#channel.send({ type: 'cancel', id })
    })
    this.#calls.set(id, call)
    signal?.addEventListener('abort', abort)
    void this.#mend()
    return call.answer
  }

  async #attach(): Promise<Greeting> {
    const { keepSeconds, onState } = this.#options
    const env = await this.#options.environment()
    const variables = variablesToSend(this.#route, env)
    const { wire, greeting } = await reach(this.#route, env, this.#closed.signal)
    const hello: Hello = { link: this.#id, received: this.#channel.received, keepSeconds, variables }
    wire.write(JSON.stringify(hello))
    const cut = (): void => wire.cut()
    const impatience = setTimeout(cut, welcomeMs)
    this.#closed.signal.addEventListener('abort', cut)
    const welcome = parseLine(await wire.read())
    this.#closed.signal.removeEventListener('abort', cut)
    clearTimeout(impatience)
    if (typeof welcome?.link !== 'string') {
      cut()
      const { code, message } = welcome?.error
        ? toError(welcome.error as Failure)
        : new PleachError('UnreachableError', 'The connection broke before the host answered.')
      throw new PleachError(code, `${nameOf(this.#route)}: ${message}`)
    }
    if (this.#id !== null && welcome.link !== this.#id) this.#startAnew()
    this.#id = welcome.link
    const ended = this.#channel.runOn(wire, welcome.received).then(() => {
      this.#live = null
      void this.#mend()
    })
    this.#live = { wire, greeting, ended }
    this.#hurry()
    // Not refused, since its agents may be waiting for an answer.
    const otherBuild = `The host that runs on ${nameOf(this.#route)} is of another build, so some things may not work. Once its work is done, end it with \`pleach stop\` there.`
    const problem = welcome.contractDigest === contractDigest ? null : otherBuild
    onState({ status: 'connected', problem, installable: false })
    return greeting
  }

  /** The host knows nothing of the old link. Only a call that never left is sure not to have run, and is made now. */
  #startAnew(): void {
    const unsent = this.#channel.unsent.filter((frame) => frame.type === 'call' && this.#calls.has(frame.id))
    const spared = new Set(unsent.map((frame) => ('id' in frame ? frame.id : 0)))
    this.#channel.close()
    this.#channel = this.#newChannel()
    for (const frame of unsent) this.#channel.send(frame)
    this.#tunnels.endAll()
    const message = `The host on ${nameOf(this.#route)} ended before its answer came, so this may or may not have been done. Look at the session before you try again.`
    this.#failCalls(new PleachError('HostError', message), spared)
  }

  #failCalls(error: Error, spared?: ReadonlySet<number>): void {
    for (const [id, call] of this.#calls) if (!spared?.has(id)) call.fail(error)
  }

  /** Connects for as long as anything waits. */
  async #mend(): Promise<void> {
    const isNeeded = (): boolean => !this.#live && this.#calls.size + this.#tunnels.count > 0
    if (this.#isMending || !isNeeded()) return
    this.#isMending = true
    const { patienceSeconds, onState } = this.#options
    const deadline = performance.now() + (patienceSeconds ?? Infinity) * 1000
    let pauseMs: number | null = this.#id === null ? 0 : firstPauseMs
    onState({ status: this.#id === null ? 'connecting' : 'reconnecting', problem: null, installable: false })
    while (isNeeded()) {
      await this.#pause(pauseMs)
      try {
        if (isNeeded()) await this.connect()
        pauseMs = firstPauseMs
      } catch (error) {
        // Refused logins that repeat get an account or an address banned.
        const mayPass = hasCode(error, 'UnreachableError', 'HostLeavingError', 'HostError')
        const problem = messageOf(error)
        if (patienceSeconds !== undefined && (!mayPass || performance.now() > deadline)) {
          const goesOn = 'A turn that had begun goes on there; `log` shows how it ends.'
          this.#failCalls(new PleachError('UnreachableError', `The connection was lost. ${goesOn} ${problem}`))
          this.#tunnels.endAll()
        } else {
          pauseMs = mayPass ? Math.min(2 * (pauseMs || firstPauseMs), longestPauseMs) : null
          const installable = hasCode(error, 'NotInstalledError')
          onState({ status: mayPass ? 'reconnecting' : 'failed', problem, installable })
        }
      }
    }
    this.#isMending = false
  }

  /** With null, until `connect` has worked. */
  #pause(ms: number | null): Promise<void> {
    return new Promise((resolve) => {
      const timer = ms === null ? undefined : setTimeout(resolve, ms)
      this.#hurry = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  }
}

function variablesToSend({ sendEnv }: Route, env: Variables): Variables {
  const unset = sendEnv.find((name) => !Object.hasOwn(env, name))
  if (unset !== undefined) throw new PleachError('InvalidInputError', `Cannot send ${unset}: it is not set here.`)
  return Object.fromEntries(sendEnv.map((name) => [name, env[name]!]))
}
