import { setTimeout as sleep } from 'node:timers/promises'
import type { Written } from '../processes/writers.ts'
import type { Seen } from './monitor/ledger.ts'

/** Takes a snapshot, and answers with the function that adds what was then written to the turn. */
export type BeginLateWrite = () => Promise<(written: Written) => Promise<void>>

/** The monitor's calls for one sandbox. */
export interface LateLedger {
  /** False if a call has begun, which takes the writes itself. */
  open(): Promise<boolean>
  refuse(): Promise<void>
  quietMs(): Promise<number>
  close(): Promise<Seen | undefined>
}

const quietEnoughMs = 1000
const longestMs = 30_000
const nothing: Written = { paths: [], trees: [], shared: [] }

/** Brackets what is written between calls, by the processes that they left running. */
export class LateWrites {
  #isBeginning = false
  #open: { readonly end: AbortController; readonly ended: Promise<void> } | undefined

  /** Resolves once the writes are on record. */
  async take(begin: BeginLateWrite, ledger: LateLedger): Promise<void> {
    if (this.#isBeginning) return
    this.#isBeginning = true
    let finish: Awaited<ReturnType<BeginLateWrite>>
    try {
      await this.settle()
      finish = await begin()
    } catch (error) {
      await ledger.refuse()
      throw error
    } finally {
      this.#isBeginning = false
    }
    const end = new AbortController()
    const ended = record(ledger, end.signal).then(finish)
    this.#open = { end, ended }
    await ended.finally(() => {
      if (this.#open?.ended === ended) this.#open = undefined
    })
  }

  /** Puts on record what has been written so far. True if anything had. A failure was reported where the writes were taken. */
  async settle(): Promise<boolean> {
    const open = this.#open
    open?.end.abort()
    await Promise.allSettled([open?.ended])
    return open !== undefined
  }
}

async function record(ledger: LateLedger, signal: AbortSignal): Promise<Written> {
  if (!(await ledger.open())) return nothing
  const until = Date.now() + longestMs
  do await Promise.allSettled([sleep(quietEnoughMs, null, { signal })])
  while (!signal.aborted && Date.now() < until && (await ledger.quietMs()) < quietEnoughMs)
  return (await ledger.close())?.written ?? nothing
}
