import type { Background } from '../system/background.ts'
import { LateWrites } from './late-writes.ts'
import { Logs } from './logs.ts'
import type { Monitor } from './monitor/client.ts'
import type { Seen } from './monitor/ledger.ts'
import type { SandboxCall } from './sandbox.ts'
import { unseen } from './watch.ts'

/** Where the writes go that come after a turn. */
export type LateCall = Pick<SandboxCall, 'beginLateWrite' | 'takeAppended'>

/**
 * Another agent's processes, which are observed and outlive their turns. They keep one tag. Between turns their writes
 * wait for a snapshot, and are added to the last turn.
 */
export class Resident {
  readonly tag: number
  readonly root: string
  readonly #monitor: Monitor
  readonly #background: Background
  readonly #late = new LateWrites()
  readonly #logs: Logs
  #last: LateCall | undefined
  #isInTurn = false
  #isClosed = false

  constructor(tag: number, root: string, monitor: Monitor, background: Background) {
    this.tag = tag
    this.root = root
    this.#monitor = monitor
    this.#background = background
    this.#logs = new Logs(root)
  }

  async beginTurn(call: LateCall): Promise<void> {
    this.#isInTurn = true
    this.#last = call
    await this.#late.settle()
    await this.#monitor.calls.observe(this.tag, this.root)
  }

  endTurn(): Promise<Seen> {
    this.#isInTurn = false
    return this.#rest()
  }

  pids(): Promise<number[]> {
    // They have ended with a monitor that died.
    return this.#monitor.calls.processesWith(this.tag).catch(() => [])
  }

  takeLateWrite(): void {
    if (this.#isInTurn || !this.#last) return
    const { calls } = this.#monitor
    const taken = this.#late.take(this.#last.beginLateWrite, {
      open: async () => !this.#isInTurn && !this.#isClosed && (await calls.observe(this.tag, this.root), true),
      refuse: () => calls.refuseResting(this.tag),
      quietMs: () => calls.observedQuietMs(this.tag),
      close: () => this.#rest(),
    })
    this.#background('Backing up what an agent wrote between its turns', taken)
  }

  /** Puts on record what they have written since the last turn. */
  async settle(): Promise<void> {
    await this.#late.settle()
  }

  /** The same, and what they have added to their logs. */
  async settleWithLogs(): Promise<void> {
    await this.settle()
    if (this.#isInTurn || this.#logs.isEmpty) return
    await this.#logs.settle()
    await this.#logs.settleClosed(await this.pids())
  }

  /** What is still alive of it writes unwatched from now on. */
  async close(): Promise<void> {
    this.#isClosed = true
    await this.settleWithLogs()
    if (!this.#isInTurn) await this.#rest()
  }

  async #rest(): Promise<Seen> {
    const { calls } = this.#monitor
    const closing = this.#isClosed ? calls.stopObserving(this.tag) : calls.rest(this.tag, this.root)
    // A monitor that has died has reported that, and its list is lost.
    const seen = (await closing.catch(() => unseen)) ?? unseen
    const paths = seen.written?.paths ?? []
    if (paths.length > 0) this.#logs.note(paths, await this.pids(), this.#last?.takeAppended)
    return seen
  }
}
