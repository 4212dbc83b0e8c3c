/** Runs the jobs that share a key one at a time, in order. Not re-entrant. */
export class Locks {
  readonly #tails = new Map<string, Promise<void>>()

  /** Resolves, once the key is free, with the function that frees it again. */
  async acquire(key: string): Promise<() => void> {
    const earlier = this.#tails.get(key)
    const { promise, resolve } = Promise.withResolvers<void>()
    this.#tails.set(key, promise)
    await earlier
    return () => {
      if (this.#tails.get(key) === promise) this.#tails.delete(key)
      resolve()
    }
  }

  async run<Result>(key: string, job: () => Promise<Result>): Promise<Result> {
    const release = await this.acquire(key)
    try {
      return await job()
    } finally {
      release()
    }
  }
}

const paths = new Locks()

/**
 * Runs `job` alone on a folder that several workspaces share: a repository, the trash, the spares. Git's worktree
 * commands, for one, trip over each other's half-written entries. It is the last lock to be taken.
 */
export function aloneIn<Result>(path: string, job: () => Promise<Result>): Promise<Result> {
  return paths.run(path, job)
}
