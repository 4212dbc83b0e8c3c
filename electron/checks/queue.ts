interface Waiter {
  readonly isUrgent: () => boolean
  readonly admit: () => void
}

/** Limits how many checks run at once. Those that somebody waits for go before those that started by themselves. */
export class CheckQueue {
  readonly #most: () => number
  readonly #waiting = new Set<Waiter>()
  #running = 0

  constructor(most: () => number) {
    this.#most = most
  }

  async run<Result>(isUrgent: () => boolean, signal: AbortSignal, job: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted()
    await new Promise<void>((admit, reject) => {
      const waiter = { isUrgent, admit }
      signal.addEventListener('abort', () => this.#waiting.delete(waiter) && reject(signal.reason as Error))
      this.#waiting.add(waiter)
      this.#admit()
    })
    try {
      return await job()
    } finally {
      this.#running--
      this.#admit()
    }
  }

  #admit(): void {
    while (this.#running < this.#most()) {
      const next = this.#waiting.values().find(({ isUrgent }) => isUrgent()) ?? this.#waiting.values().next().value
      if (!next) return
      this.#waiting.delete(next)
      this.#running++
      next.admit()
    }
  }
}
