import type { Socket } from 'node:net'
import { z } from 'zod'
import { linkProtocol, type Hello, type Welcome } from '../../client/remote/frames.ts'
import { parseLine, Wire } from '../../client/remote/wire.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { HostContext } from '../compose.ts'
import { ServedLink } from './served-link.ts'

const helloSchema: z.ZodType<Hello> = z.object({
  link: z.string().nullable(),
  received: z.int().nonnegative(),
  keepSeconds: z.number().nonnegative().max(86_400),
  variables: z.record(z.string(), z.string()),
})

const lastAnswersMs = 1000

/** The links of clients on other machines. Each reaches the host through a `pleach serve --stdio`. */
export class Links {
  readonly #context: HostContext
  readonly #links = new Map<string, ServedLink>()
  readonly #sockets = new Set<Socket>()

  constructor(context: HostContext) {
    this.#context = context
  }

  /** Takes over a socket whose request has passed the guard. */
  accept(socket: Socket): void {
    const { lifetime, log } = this.#context
    this.#sockets.add(socket.setNoDelay().on('close', () => this.#sockets.delete(socket)))
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${linkProtocol}\r\n\r\n`)
    const served = this.#serve(socket).catch((error: unknown) => log.error('Serving a link', error))
    // A connected client keeps the host up, but does not hold up its shutdown.
    void lifetime.track(Promise.allSettled([unlessAborted(served, lifetime.leaving)]))
  }

  async close(): Promise<void> {
    // The answer to `host.stop` is on its way through this turn of the event loop.
    await new Promise(setImmediate)
    for (const link of this.#links.values()) link.close()
    setTimeout(() => this.#sockets.forEach((socket) => socket.destroy()), lastAnswersMs).unref()
  }

  async #serve(socket: Socket): Promise<void> {
    const wire = new Wire(socket, socket, () => socket.destroy())
    const hello = helloSchema.safeParse(parseLine(await wire.read())).data
    if (!hello) {
      const message = 'The first line must be { link, received, keepSeconds, variables }. Connect with --ssh or --via.'
      wire.write(JSON.stringify({ error: { code: 'InvalidInputError', message } } satisfies Welcome))
      return socket.destroySoon()
    }
    const known = this.#links.get(hello.link ?? '')
    if (known) return known.runOn(wire, hello.received)
    const link: ServedLink = new ServedLink(this.#context, hello, socket.localPort!, () => this.#links.delete(link.id))
    this.#links.set(link.id, link)
    return link.runOn(wire, 0)
  }
}
