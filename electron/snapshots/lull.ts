import { setTimeout as sleep } from 'node:timers/promises'

const usualQuietMs = 250
const longestWaitMs = 5000

/** A pause in the work that somebody waits for. What nobody waits for begins then, so as not to slow that. */
export class Lull {
  #running = 0
  #endedAt = 0

  interrupt<Result>(work: Promise<Result>): Promise<Result> {
    this.#running++
    return work.finally(() => {
      this.#running--
      this.#endedAt = performance.now()
    })
  }

  /** Or five seconds have passed without one, or the wait is called off. */
  async reached(signal: AbortSignal, quietMs = usualQuietMs): Promise<void> {
    for (const until = performance.now() + longestWaitMs; performance.now() < until; await sleep(quietMs / 10))
      if (signal.aborted || (this.#running === 0 && performance.now() - this.#endedAt > quietMs)) return
  }
}
