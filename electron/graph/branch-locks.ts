import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { Locks } from '../system/locks.ts'

/** Proof that the branch's lock is held. A function that takes one may add commits to the branch. */
export interface HeldBranch {
  readonly branchId: string
  readonly held: true
}

export type StopReason = 'stopped' | 'discarded'

/** A turn, a queued message or a compaction. It resolves once it has ended. */
type Stop = (reason: StopReason) => Promise<void>

/** A turn or an operation holds its branch, so a branch's commits stay one line. It is taken before a workspace's lease. */
export class BranchLocks {
  readonly #db: Db
  readonly #locks = new Locks()
  readonly #occupants = new Set<{ readonly branchId: string; readonly stop: Stop }>()

  constructor(db: Db) {
    this.#db = db
  }

  hold<Result>(branchId: string, job: (branch: HeldBranch) => Promise<Result>): Promise<Result> {
    return this.#locks.run(branchId, () => job({ branchId, held: true }))
  }

  /** Notes work that is too long to wait for, until the answer is called. */
  occupy(branchId: string, stop: Stop): () => void {
    const occupant = { branchId, stop }
    this.#occupants.add(occupant)
    return () => void this.#occupants.delete(occupant)
  }

  isBusy(branchId: string): boolean {
    return this.#occupants.values().some((occupant) => occupant.branchId === branchId)
  }

  /** Stops a branch's turn and waits for it to close. Its queued messages return to the draft. */
  async stop(branchId: string, reason: StopReason = 'stopped'): Promise<void> {
    await Promise.all([...this.#occupants].filter((it) => it.branchId === branchId).map(({ stop }) => stop(reason)))
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#occupants].map(({ stop }) => stop('stopped')))
  }

  /** Stops a branch's turn where the user has agreed to that, and otherwise refuses. */
  async requireIdle(branchId: string, stopRunning: boolean): Promise<void> {
    if (stopRunning) return this.stop(branchId)
    if (!this.isBusy(branchId)) return
    const { label } = this.#db.branches.get(branchId)
    throw new PleachError('BusyError', `A turn is still running on ${label}. Wait for it, or stop it first.`)
  }
}
