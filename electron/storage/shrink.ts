import type { SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'

/** What the database says of one project's backups. */
export interface Ledger {
  needed(): SnapshotId[]
  /** Oldest first. */
  expirable(): { readonly id: string; readonly createdAt: number }[]
  expire(ids: readonly string[]): Promise<void>
  expiredIds(): string[]
}

export interface StoreLimit {
  readonly madeSince: number
  readonly bytes: number
}

export interface Shrunk {
  readonly expired: number
  /** What is no longer needed, and stays because the disk is too full to rewrite its packs. */
  readonly stuckBytes: number
}

/** Expires backups by age, and then the oldest quarter at a time while the store is over its limit. */
export async function shrinkStore(
  store: Store,
  ledger: Ledger,
  limit: StoreLimit,
  signal: AbortSignal,
): Promise<Shrunk> {
  let expired = 0
  let due = ledger.expirable().filter(({ createdAt }) => createdAt < limit.madeSince)
  for (;;) {
    signal.throwIfAborted()
    // The mark comes first: a kill then leaves spare bytes for the next clean-up, never a Revert without them.
    await ledger.expire(due.map(({ id }) => id))
    await store.drop(ledger.expiredIds())
    const stuckBytes = await store.collectGarbage(ledger.needed(), signal)
    expired += due.length
    const left = (await store.bytes()) - stuckBytes > limit.bytes ? ledger.expirable() : []
    due = left.slice(0, Math.ceil(left.length / 4))
    if (due.length === 0) return { expired, stuckBytes }
  }
}
