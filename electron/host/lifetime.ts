import { randomUUID } from 'node:crypto'

/** The work that keeps a host up, and the signal that it is leaving. */
export class Lifetime {
  /** New at every start, and known only to those who can read the home. */
  readonly hostId = randomUUID()
  readonly #work = new Set<Promise<unknown>>()
  readonly #leaving = new AbortController()
  readonly #left = Promise.withResolvers<void>()
  /** Aborts when the host is asked to leave. */
  readonly leaving: AbortSignal = this.#leaving.signal
  /** Resolves once the host has given up the database. */
  readonly left: Promise<void> = this.#left.promise
  #lastActive = performance.now()

  get working(): boolean {
    return this.#work.size > 0
  }

  get idleMs(): number {
    return performance.now() - this.#lastActive
  }

  touch(): void {
    this.#lastActive = performance.now()
  }

  async track<Result>(work: Promise<Result>): Promise<Result> {
    this.#work.add(work)
    try {
      return await work
    } finally {
      this.#work.delete(work)
      this.touch()
    }
  }

  /** Waits for the tracked work, and for any that it starts. */
  async drain(): Promise<void> {
    while (this.working) await Promise.allSettled(this.#work)
  }

  onLeave(shutDown: () => Promise<void>): void {
    this.leaving.addEventListener('abort', () => this.#left.resolve(shutDown()), { once: true })
  }

  leave(): Promise<void> {
    this.#leaving.abort()
    return this.left
  }
}
