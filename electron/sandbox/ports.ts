import { readFileSync } from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import { portsFrom } from '../../shared/ports.ts'
import { failedWith, isOutOfReach, unless } from '../system/error-codes.ts'

/** Lets the user's browser reach what listens on a workspace's ports in its sandbox. A port is taken only that long. */
export class ForwardedPorts {
  /** Those that a program outside holds. */
  readonly taken = new Set<number>()
  readonly #servers = new Map<number, Server>()
  readonly #pid: number
  readonly #own: readonly number[]
  readonly #forward: (port: number, socket: Socket) => void

  /** `pid` is that of a process in the sandbox. */
  constructor(pid: number, first: number, forward: (port: number, socket: Socket) => void) {
    this.#pid = pid
    this.#own = portsFrom(first)
    this.#forward = forward
  }

  /** Answers with all the ports that are listened on in there. */
  async refresh(): Promise<number[]> {
    const listening = this.#listening()
    const wanted = listening.filter((port) => this.#own.includes(port))
    this.taken.clear()
    for (const port of this.#servers.keys()) if (!wanted.includes(port)) this.#drop(port)
    await Promise.all(wanted.filter((port) => !this.#servers.has(port)).map((port) => this.#listen(port)))
    return listening
  }

  close(): void {
    for (const port of this.#servers.keys()) this.#drop(port)
  }

  #listen(port: number): Promise<void> {
    const server = createServer({ pauseOnConnect: true, allowHalfOpen: true }, (socket) => this.#forward(port, socket))
    this.#servers.set(port, server)
    return new Promise((resolve) => {
      server.listen(port, '127.0.0.1', resolve).on('error', () => {
        this.#drop(port)
        this.taken.add(port)
        resolve()
      })
    })
  }

  #drop(port: number): void {
    this.#servers.get(port)?.close()
    this.#servers.delete(port)
  }

  #listening(): number[] {
    const isGone = (error: unknown): boolean => isOutOfReach(error) || failedWith(error, 'ESRCH', 'EINVAL')
    const tables = ['tcp', 'tcp6'].map((name) =>
      unless(isGone, () => readFileSync(`/proc/${this.#pid}/net/${name}`, 'latin1')),
    )
    const rows = tables.join('\n').matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A /gm)
    return [...new Set(rows.map(([, port = '']) => Number.parseInt(port, 16)))]
  }
}
