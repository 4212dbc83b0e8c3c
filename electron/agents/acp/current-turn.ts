import type { Turn } from '../protocol.ts'
import type { AcpJob, MergeRequest } from '../turn.ts'
import type { Spending } from './spending.ts'
import type { UpdateReader } from './updates.ts'

export interface AcpTurn extends Turn<AcpJob> {
  readonly reply: UpdateReader
  /** The agent's calls of the lent tools, which show themselves. */
  readonly echoes: Set<string>
  /** The merges that have been approved, for the host to make once the turn has ended. */
  readonly merges: MergeRequest[]
  /** What the user said that the protocol has no room for. It is sent as a prompt once the agent has ended its reply. */
  readonly followUps: string[]
  /** The calls whose plans the user has turned down. */
  readonly declinedPlans: Set<string>
  readonly spending: Spending
}

interface Open {
  readonly turn: AcpTurn
  readonly over: AbortController
  readonly running: Set<Promise<unknown>>
}

/** The turn that a living agent is taking. What outlives a turn asks here which one it now serves. */
export class CurrentTurn {
  #open: Open | null = null

  /** Null between turns. */
  get turn(): AcpTurn | null {
    return this.#open?.turn ?? null
  }

  /** Answers once all that was served in the turn has ended too. */
  async take<Result>(turn: AcpTurn, work: () => Promise<Result>): Promise<Result> {
    const { over, running } = (this.#open = { turn, over: new AbortController(), running: new Set() })
    try {
      return await work()
    } finally {
      this.#open = null
      over.abort()
      await Promise.allSettled(running)
    }
  }

  /** Does something for the agent as part of its turn. The signal that `work` gets also aborts when the turn ends. */
  async serve<Result>(signal: AbortSignal, work: (turn: AcpTurn) => Promise<Result>): Promise<Result> {
    if (!this.#open) throw new Error("Not run, since your turn has ended. Wait for the user's next message.")
    const { turn, over, running } = this.#open
    const served = work({ ...turn, signal: AbortSignal.any([turn.signal, over.signal, signal]) })
    running.add(served)
    return served.finally(() => running.delete(served))
  }
}
