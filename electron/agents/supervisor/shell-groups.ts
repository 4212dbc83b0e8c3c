import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs'
import type { BackgroundProcess } from '../../../shared/contract/models.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { newId } from '../../system/ids.ts'
import { isWithin } from '../../system/paths.ts'
import { endProcessTree } from '../../processes/groups.ts'
import type { Owner } from '../../processes/owner.ts'
import type { HostCalls, LeftOutput } from '../protocol.ts'

interface Group extends BackgroundProcess {
  readonly pid: number
  /** The agent's process that reads the group's output. */
  readonly owner: object
  inBackground: boolean
  output?: LeftOutput
  /** The turn in which another agent started it outside any sandbox. */
  commitId?: string
}

const longestLog = 100_000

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
  callsOf(owner: object, onEnded: () => void): Required<Owner> & Pick<HostCalls, 'outputContinues'> {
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
      // An agent's process runs one command at a time, so this is about the last that it started and left.
      outputContinues: (output) => {
        const group = [...this.#groups.values()].findLast((it) => it.owner === owner && it.inBackground)
        if (group) group.output ??= output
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

  assign(pid: number, commitId: string): void {
    const group = this.#groups.get(pid)
    if (group) group.commitId = commitId
  }

  /** The commands that were assigned to these turns. */
  assignedTo(commitIds: readonly string[]): string[] {
    return [...this.#groups.values()].flatMap((group) =>
      commitIds.includes(group.commitId ?? '') ? group.command : [],
    )
  }

  stopAssignedTo(commitIds: readonly string[]): Promise<void> {
    return this.#stopAll((group) => commitIds.includes(group.commitId ?? ''))
  }

  hasAny(owner: object): boolean {
    return this.#groups.values().some((group) => group.owner === owner)
  }

  hasLeft(owner: object): boolean {
    return this.#groups.values().some((group) => group.owner === owner && group.inBackground)
  }

  async stop(id: string): Promise<void> {
    const group = this.#inBackground(id)
    await this.#stopAll((it) => it === group)
  }

  outputOf(id: string, part: 'start' | 'end'): { text: string; sandboxed: boolean } {
    const { file = '', sandboxed = true } = this.#inBackground(id).output ?? {}
    if (!existsSync(file)) return { text: '', sandboxed }
    const [descriptor, bytes] = [openSync(file, 'r'), Buffer.alloc(longestLog)]
    try {
      const position = part === 'start' ? 0 : Math.max(0, fstatSync(descriptor).size - longestLog)
      return { text: bytes.toString('utf8', 0, readSync(descriptor, bytes, { position })), sandboxed }
    } finally {
      closeSync(descriptor)
    }
  }

  stopIn(directory: string): Promise<void> {
    return this.#stopAll((group) => isWithin(directory, group.directory))
  }

  stopOwnedBy(owner: object): Promise<void> {
    return this.#stopAll((group) => group.owner === owner)
  }

  stopLeftBy(owner: object, since: number): Promise<void> {
    return this.#stopAll((group) => group.owner === owner && group.inBackground && group.startedAt >= since)
  }

  #inBackground(id: string): Group {
    const group = this.#groups.values().find((it) => it.id === id && it.inBackground)
    if (group) return group
    throw new PleachError('NotFoundError', `No background process has the id ${id}. It may have ended already.`)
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
