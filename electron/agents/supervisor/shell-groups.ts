import type { BackgroundProcess } from '../../../shared/contract/models.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { newId } from '../../system/ids.ts'
import { isWithin } from '../../system/paths.ts'
import { endProcessTree } from '../../processes/groups.ts'
import type { Owner } from '../../processes/owner.ts'

interface Group extends BackgroundProcess {
  readonly pid: number
  /** The agent's process that reads the group's output. */
  readonly owner: object
  inBackground: boolean
}

/** The process groups of shell commands: those running now, and what finished commands left behind. */
export class ShellGroups {
  readonly #db: Db
  readonly #onChange: () => void
  readonly #groups = new Map<number, Group>()

  constructor(db: Db, onChange: () => void) {
    this.#db = db
    this.#onChange = onChange
  }

  /** Takes the reports of one agent's process. */
  callsOf(owner: object, onEnded: () => void): Required<Owner> {
    return {
      groupStarted: (pid, command, directory) => {
        this.#db.groups.record(pid)
        const startedAt = Date.now()
        this.#groups.set(pid, { id: newId(), pid, owner, command, directory, startedAt, inBackground: false })
      },
      groupLeft: (pid) => {
        const group = this.#groups.get(pid)
        if (!group) return
        group.inBackground = true
        // Its children are recognised after a crash by when they began.
        this.#db.groups.record(pid)
        this.#onChange()
      },
      groupEnded: (pid) => {
        this.#forget(pid)
        onEnded()
      },
    }
  }

  list(): BackgroundProcess[] {
    return [...this.#groups.values()]
      .filter((group) => group.inBackground)
      .map(({ id, directory, command, startedAt }) => ({ id, directory, command, startedAt }))
  }

  hasAny(owner: object): boolean {
    return this.#groups.values().some((group) => group.owner === owner)
  }

  async stop(id: string): Promise<void> {
    if (!this.list().some((group) => group.id === id)) {
      throw new PleachError('NotFoundError', `No background process has the id ${id}. It may have ended already.`)
    }
    await this.#stopAll((group) => group.id === id)
  }

  stopIn(directory: string): Promise<void> {
    return this.#stopAll((group) => isWithin(directory, group.directory))
  }

  stopOwnedBy(owner: object, since = 0): Promise<void> {
    return this.#stopAll((group) => group.owner === owner && group.startedAt >= since)
  }

  async #stopAll(matches: (group: Group) => boolean): Promise<void> {
    const groups = [...this.#groups.values()].filter(matches)
    await Promise.all(groups.map(({ pid }) => endProcessTree(pid).then(() => this.#forget(pid))))
  }

  #forget(pid: number): void {
    const group = this.#groups.get(pid)
    if (!this.#groups.delete(pid)) return
    this.#db.groups.forget(pid)
    if (group?.inBackground) this.#onChange()
  }
}
