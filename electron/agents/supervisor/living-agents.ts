import type { Background } from '../../system/background.ts'
import { Locks } from '../../system/locks.ts'
import { isWithin } from '../../system/paths.ts'
import type { HostCalls, TurnWork, WorkEnd } from '../protocol.ts'
import type { AgentProcess } from './agent-process.ts'
import type { ProcessPool } from './process-pool.ts'
import type { ShellGroups } from './shell-groups.ts'

interface Living {
  readonly process: AgentProcess
  readonly root: string
  /** Null during a turn. */
  readonly idleSince: number | null
}

/** Each takes some hundreds of megabytes. */
const mostIdle = 4
const idleMs = 15 * 60_000
const sweepMs = 60_000

/** Keeps a process for each branch on which another agent works, so that the agent in it lives from turn to turn. */
export class LivingAgents {
  readonly #pool: ProcessPool
  readonly #groups: ShellGroups
  readonly #background: Background
  readonly #byBranch = new Map<string, Living>()
  /** By branch: its next agent resumes the session that the last one saves as it leaves. */
  readonly #locks = new Locks()
  readonly #timer = setInterval(() => this.#sweep(), sweepMs).unref()

  constructor(pool: ProcessPool, groups: ShellGroups, background: Background) {
    this.#pool = pool
    this.#groups = groups
    this.#background = background
  }

  run(work: TurnWork, calls: Partial<HostCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const { conversationId: branchId, root } = work
    return this.#locks.run(branchId, async () => {
      const kept = this.#byBranch.get(branchId)?.process
      const process = kept?.alive ? kept : await this.#pool.take(work, signal)
      if (process === null) return { type: 'interrupted' }
      this.#byBranch.set(branchId, { process, root, idleSince: null })
      const end = await this.#pool.runIn(process, work, calls, signal)
      this.#byBranch.set(branchId, { process, root, idleSince: Date.now() })
      this.#sweep()
      return end
    })
  }

  /** Ends the idle agents that work in a folder. One in a turn ends with the folder's other processes. */
  async endIn(folder: string): Promise<void> {
    await this.#endAll(({ root, idleSince }) => idleSince !== null && isWithin(folder, root))
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.#endAll(({ idleSince }) => idleSince !== null)
  }

  /** One that has left something running is still in use. */
  #sweep(): void {
    const idle = [...this.#byBranch.values()]
      .filter(({ process, idleSince }) => idleSince !== null && !this.#groups.hasLeft(process))
      .toSorted((one, other) => other.idleSince! - one.idleSince!)
    const spare = idle.filter(({ idleSince }, newer) => newer >= mostIdle || idleSince! < Date.now() - idleMs)
    if (spare.length === 0) return
    this.#background(
      'Ending idle agents',
      this.#endAll((living) => spare.includes(living)),
    )
  }

  async #endAll(matches: (living: Living) => boolean): Promise<void> {
    const end = async (branchId: string, living: Living): Promise<void> => {
      if (this.#byBranch.get(branchId) !== living) return
      this.#byBranch.delete(branchId)
      await living.process.endAgent()
      this.#pool.takeBack(living.process)
    }
    const ending = [...this.#byBranch].filter(([, living]) => matches(living))
    await Promise.all(ending.map(([branchId, living]) => this.#locks.run(branchId, () => end(branchId, living))))
  }
}
