import type { RunningProcess } from './table.ts'

/**
 * A process, its descendants and the groups that they lead, followed from one listing to the next. Members are
 * remembered, because a child loses its parent's id when that parent dies. They are known by id and start, because
 * Windows may give an id to a stranger as soon as it is free.
 */
export class ProcessTree {
  /** Null for a root that ended before any listing showed it. */
  readonly #starts = new Map<number, number | null>()

  /** `running` is a listing made while `root` was still the caller's own process; empty if it has ended. */
  constructor(root: number, running: readonly RunningProcess[]) {
    this.#starts.set(root, running.find(({ pid }) => pid === root)?.startedAt ?? null)
    this.membersAmong(running)
  }

  membersAmong(running: readonly RunningProcess[]): number[] {
    const starts = this.#starts
    for (const { pid, startedAt } of running) if (starts.get(pid) !== startedAt) starts.delete(pid)
    for (let size = 0; size !== starts.size;) {
      size = starts.size
      for (const { pid, parent, group, startedAt } of running) {
        if (starts.has(parent) || starts.has(group)) starts.set(pid, startedAt)
      }
    }
    return running.filter(({ pid }) => starts.has(pid)).map(({ pid }) => pid)
  }
}
