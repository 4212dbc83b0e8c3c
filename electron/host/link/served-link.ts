import { randomUUID } from 'node:crypto'
import { createConnection } from 'node:net'
import { createRouterClient } from '@orpc/server'
import { z } from 'zod'
import { contract, type Api } from '../../../shared/contract/index.ts'
import { PleachError } from '../../../shared/errors.ts'
import { toCallError } from '../../client/call-errors.ts'
import { connectDirectly, type Connection } from '../../client/connection.ts'
import { Channel } from '../../client/remote/channel.ts'
import type { Hello, Reply, Request, Welcome } from '../../client/remote/frames.ts'
import { joinTunnel, Tunnels } from '../../client/remote/tunnels.ts'
import type { Wire } from '../../client/remote/wire.ts'
import { contractDigest } from '../../system/contract-digest.ts'
import type { Environment } from '../../system/environment.ts'
import type { HostContext } from '../compose.ts'
import { router } from '../router.ts'

/** A link that has carried nothing may never have reached its client. */
const unusedSeconds = 60
const touchMs = 1000

const inputSchemas = new Map<string, unknown>(
  Object.entries(contract).flatMap(([area, calls]) =>
    Object.entries(calls).map(([name, call]) => [`${area}.${name}`, call['~orpc'].inputSchema] as const),
  ),
)

function takesEnv(schema: unknown): boolean {
  return schema instanceof z.ZodOptional
    ? takesEnv(schema.unwrap())
    : schema instanceof z.ZodObject && 'env' in schema.shape
}

/** The host's end of a link. Its calls and streams go on through a cut, and what they say waits for the client. */
export class ServedLink {
  readonly id = randomUUID()
  readonly #context: HostContext
  readonly #hello: Hello
  readonly #ownPort: number
  readonly #onClose: () => void
  readonly #channel = new Channel<Request, Reply>((request) => this.#take(request))
  readonly #tunnels = new Tunnels(this.#channel)
  readonly #calls = new Map<number, AbortController>()
  readonly #environment: Environment
  readonly #connection: Connection
  #wires = 0
  #waiting: NodeJS.Timeout | undefined
  #closed = false

  constructor(context: HostContext, hello: Hello, ownPort: number, onClose: () => void) {
    this.#context = context
    this.#hello = hello
    this.#ownPort = ownPort
    this.#onClose = onClose
    context.log.hideSecretsOf(hello.variables)
    this.#environment = async (own) =>
      context.environment(own ?? { ...(await context.environment()), ...hello.variables })
    const api: Api = createRouterClient(router, { context: { ...context, environment: this.#environment } })
    this.#connection = connectDirectly(api)
  }

  async runOn(wire: Wire, theirCount: number): Promise<void> {
    clearInterval(this.#waiting)
    this.#wires++
    wire.write(JSON.stringify({ link: this.id, received: this.#channel.received, contractDigest } satisfies Welcome))
    try {
      await this.#channel.runOn(wire, theirCount)
    } finally {
      if (--this.#wires === 0 && !this.#closed) this.#awaitReturn()
    }
  }

  close(): void {
    this.#closed = true
    clearInterval(this.#waiting)
    this.#channel.close()
    for (const call of this.#calls.values()) call.abort()
    this.#tunnels.endAll()
    this.#onClose()
  }

  /** The host does not leave for idleness meanwhile, which would end the terminal under a closed lid. */
  #awaitReturn(): void {
    const until = performance.now() + 1000 * (this.#channel.received > 0 ? this.#hello.keepSeconds : unusedSeconds)
    this.#waiting = setInterval(
      () => (performance.now() < until ? this.#context.lifetime.touch() : this.close()),
      touchMs,
    )
  }

  #take(request: Request): void {
    if (request.type === 'call') void this.#answer(request)
    else if (request.type === 'cancel') this.#calls.get(request.id)?.abort()
    else if (request.type === 'dial') this.#dial(request)
    else if (request.type === 'bye') this.close()
    else this.#tunnels.take(request)
  }

  async #answer({ id, area, name, input }: Extract<Request, { type: 'call' }>): Promise<void> {
    const call = new AbortController()
    this.#calls.set(id, call)
    try {
      const schema = inputSchemas.get(`${area}.${name}`)
      if (!schema) throw new PleachError('NotFoundError', `The host there has no call ${area}.${name}.`)
      // A turn outlasts its call, so it gets the variables that the user sent as its caller's own.
      const addsEnv = Object.keys(this.#hello.variables).length > 0 && takesEnv(schema)
      const whole = addsEnv ? { ...(input as object), env: await this.#environment() } : input
      const value = await this.#connection({ area, name, input: whole, signal: call.signal })
      if (typeof value !== 'object' || value === null || !(Symbol.asyncIterator in value)) {
        return this.#channel.send({ type: 'answer', id, value })
      }
      this.#channel.send({ type: 'stream', id })
      for await (const item of value as AsyncIterable<unknown>) {
        if (call.signal.aborted) break
        this.#channel.send({ type: 'item', id, value: item })
        await this.#channel.room()
      }
      this.#channel.send({ type: 'end', id })
    } catch (error) {
      const { code, message } = toCallError(error)
      this.#channel.send({ type: 'failure', id, code, message })
    } finally {
      this.#calls.delete(id)
    }
  }

  #dial({ id, host, port }: Extract<Request, { type: 'dial' }>): void {
    const tunnel = this.#tunnels.open(id)
    const isAddress = typeof host === 'string' && Number.isInteger(port) && port > 0 && port < 65_536
    // A preview's page must not reach the host, here as on the user's own machine.
    if (isAddress && port !== this.#ownPort) joinTunnel(createConnection({ host, port, noDelay: true }), tunnel)
    else tunnel.destroy()
  }
}
