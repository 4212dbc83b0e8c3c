import type { EventType } from '../../../shared/events.ts'
import type { Db } from '../../db/database.ts'
import type { Sandboxes } from '../../sandbox/sandboxes.ts'
import type { Background } from '../../system/background.ts'
import type { Events } from '../../system/events.ts'
import { Locks } from '../../system/locks.ts'
import { isWithin } from '../../system/paths.ts'
import type { HostCalls, TurnWork, WorkEnd } from '../protocol.ts'
import type { AgentProcess } from './agent-process.ts'
import type { ProcessPool } from './process-pool.ts'
import type { ShellGroups } from './shell-groups.ts'

interface Needs {
  readonly db: Db
  readonly events: Events
  readonly sandboxes: Sandboxes
  readonly background: Background
}

interface Living {
  readonly branchId: string
  readonly process: AgentProcess
  readonly root: string
  /** Null during a turn. */
  readonly idleSince: number | null
}

/** Each takes some hundreds of megabytes. */
const mostIdle = 4
const idleMs = 15 * 60_000
const sweepMs = 60_000
const endings: readonly EventType[] = ['project.closed', 'session.deleted', 'branch.deleted']

/** Keeps a process for each branch on which another agent works, so that the agent in it lives from turn to turn. */
export class LivingAgents {
  readonly #pool: ProcessPool
  readonly #groups: ShellGroups
  readonly #sandboxes: Sandboxes
  readonly #background: Background
  readonly #byBranch = new Map<string, Living>()
  /** By branch: its next agent resumes the session that the last one saves as it leaves. */
  readonly #locks = new Locks()
  readonly #timer = setInterval(() => this.#sweep(), sweepMs).unref()

  constructor(pool: ProcessPool, groups: ShellGroups, { db, events, background, sandboxes }: Needs) {
    this.#sandboxes = sandboxes
    this.#pool = pool
    this.#groups = groups
    this.#background = background
    events.subscribe((event) => {
      if (this.#byBranch.size === 0 || !endings.includes(event.type)) return
      const closedId = event.type === 'project.closed' ? event.properties.projectId : null
      this.#sweep((branchId) => {
        const branch = db.branches.find(branchId)
        return !branch || db.sessions.projectIdOf(branch) === closedId
      })
    })
  }

  run(work: TurnWork, calls: Partial<HostCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const { conversationId: branchId, root } = work
    return this.#locks.run(branchId, async () => {
      const kept = this.#byBranch.get(branchId)?.process
      const process = kept?.alive ? kept : await this.#pool.take(work, signal)
      if (process === null) return { type: 'interrupted' }
      this.#byBranch.set(branchId, { branchId, process, root, idleSince: null })
      const end = await this.#pool.runIn(process, work, calls, signal)
      this.#byBranch.set(branchId, { branchId, process, root, idleSince: Date.now() })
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
  #sweep(isUnwanted = (_branchId: string): boolean => false): void {
    const idle = [...this.#byBranch.values()]
      .filter(({ process, idleSince }) => idleSince !== null && !this.#groups.hasLeft(process))
      .toSorted((one, other) => other.idleSince! - one.idleSince!)
    const spare = idle.filter(
      ({ branchId, idleSince }, newer) => newer >= mostIdle || idleSince! < Date.now() - idleMs || isUnwanted(branchId),
    )
    if (spare.length === 0) return
    this.#background(
      'Ending idle agents',
      this.#endAll((living) => spare.includes(living)),
    )
  }

  async #endAll(matches: (living: Living) => boolean): Promise<void> {
    const end = async (living: Living): Promise<void> => {
      const { branchId, process } = living
      if (this.#byBranch.get(branchId) !== living) return
      this.#byBranch.delete(branchId)
      await process.endAgent()
      this.#pool.takeBack(process)
      await this.#sandboxes.endResident(branchId)
    }
    const ending = [...this.#byBranch.values()].filter(matches)
    await Promise.all(ending.map((living) => this.#locks.run(living.branchId, () => end(living))))
  }
}
