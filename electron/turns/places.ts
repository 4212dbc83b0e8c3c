import pLimit from 'p-limit'
import type { LimitFunction } from 'p-limit'
import type { BranchRecord } from '../db/branches.ts'

/** Limits the running sub-agents. Each depth has its own limit, or parents would hold the places that their children need. */
export class Places {
  readonly #byDepth = new Map<number, LimitFunction>()

  /** Waits until a sub-agent may run or is stopped, and answers with the function that frees its place. */
  async take(branch: BranchRecord, most: number, signal: AbortSignal): Promise<() => void> {
    const left = Promise.withResolvers<void>()
    if (branch.kind !== 'sub-agent' || signal.aborted) return left.resolve
    const places = this.#byDepth.get(branch.depth) ?? pLimit(1)
    this.#byDepth.set(branch.depth, places)
    places.concurrency = most
    await new Promise<void>((resolve) => {
      signal.addEventListener('abort', () => resolve())
      void places(() => {
        resolve()
        return left.promise
      })
    })
    return left.resolve
  }
}
