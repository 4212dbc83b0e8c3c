import { readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { createServer, type Server, type Socket } from 'node:net'
import { portsFrom } from '../../shared/ports.ts'
import { failedWith, isOutOfReach, unless } from '../system/error-codes.ts'
import { Locks } from '../system/locks.ts'

const isGone = (error: unknown): boolean => isOutOfReach(error) || failedWith(error, 'ESRCH', 'EINVAL')

/** Lets the user's browser reach what listens on a workspace's ports in its sandbox. A port is taken only that long. */
export class ForwardedPorts {
  /** Those that a program outside holds. */
  readonly taken = new Set<number>()
  readonly #servers = new Map<number, Server>()
  readonly #pid: number
  readonly #own: readonly number[]
  readonly #forward: (port: number, socket: Socket) => void
  readonly #waysOut: number
  readonly #locks = new Locks()
  #isClosed = false

  /** `pid` is that of a process in the sandbox, in which the host itself listens on `waysOut` ports. */
  constructor(
    { pid, waysOut }: { pid: number; waysOut: number },
    first: number,
    forward: (port: number, socket: Socket) => void,
  ) {
    this.#pid = pid
    this.#waysOut = waysOut
    this.#own = portsFrom(first)
    this.#forward = forward
  }

  refresh(): Promise<void> {
    return this.#locks.run('refresh', async () => {
      const wanted = (await this.#listening()).filter((port) => this.#own.includes(port))
      if (this.#isClosed) return
      this.taken.clear()
      for (const port of this.#servers.keys()) if (!wanted.includes(port)) this.#drop(port)
      await Promise.all(wanted.filter((port) => !this.#servers.has(port)).map((port) => this.#listen(port)))
    })
  }

  close(): void {
    this.#isClosed = true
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

  /** For a table, Linux goes through the slots of the whole machine's, which takes milliseconds. A count is free. */
  async #listening(): Promise<number[]> {
    const folder = `/proc/${this.#pid}/net`
    const counts = ['sockstat', 'sockstat6'].map((name) =>
      unless(isGone, () => readFileSync(`${folder}/${name}`, 'latin1')),
    )
    const [four, six = 0] = Array.from(counts.join('\n').matchAll(/^TCP6?: inuse (\d+)/gm), ([, count]) =>
      Number(count),
    )
    if (four === this.#waysOut && six === 0) return []
    const read = (name: string): Promise<string> =>
      readFile(`${folder}/${name}`, 'latin1').catch((error: unknown) => (isGone(error) ? '' : Promise.reject(error)))
    const tables = await Promise.all([read('tcp'), read('tcp6')])
    const rows = tables.join('\n').matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A /gm)
    return [...new Set(rows.map(([, port = '']) => Number.parseInt(port, 16)))]
  }
}
