import type { Background } from '../system/background.ts'

/** Work that goes on in the background until it ends or is stopped, at most one of each name. */
export class Services<Name extends string> {
  readonly #running = new Map<Name, { readonly stop: AbortController; readonly ended: Promise<void> }>()
  readonly #background: Background
  #closed = false

  constructor(background: Background) {
    this.#background = background
  }

  start(name: Name, description: string, work: (signal: AbortSignal) => Promise<void>): void {
    if (this.#running.has(name)) return
    const stop = new AbortController()
    if (this.#closed) stop.abort()
    const ended = work(stop.signal).finally(() => this.#running.delete(name))
    this.#running.set(name, { stop, ended })
    this.#background(description, ended)
  }

  isRunning(name: Name): boolean {
    return this.#running.has(name)
  }

  async ended(name: Name): Promise<void> {
    await this.#running.get(name)?.ended
  }

  /** By default all of them. A failure was reported where the work was started. */
  async stop(name?: Name): Promise<void> {
    const stopped = [...this.#running].filter(([each]) => (name ?? each) === each).map(([, service]) => service)
    for (const { stop } of stopped) stop.abort()
    await Promise.allSettled(stopped.map(({ ended }) => ended))
  }

  /** Stops them all, and any that is started later. */
  close(): Promise<void> {
    this.#closed = true
    return this.stop()
  }
}
