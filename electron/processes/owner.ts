import type { Db } from '../db/database.ts'
import { endProcessTree } from './groups.ts'
import { listProcesses } from './table.ts'

const clockSlackMs = 3000

/** Answers for a process group from its start to its end, so that no crash leaves it running unknown. */
export interface Owner {
  groupStarted(pid: number, command: string, directory: string): void
  /** A command has exited and left children running. Those of an owner without this end with their command. */
  groupLeft?(pid: number): void
  groupEnded(pid: number): void
}

/** The host as the owner: it records each group, and after a crash the next host ends them. */
export function ownedByHost(db: Db): Owner {
  return { groupStarted: (pid) => db.groups.record(pid), groupEnded: (pid) => db.groups.forget(pid) }
}

/** Ends what an earlier host recorded and left running, and no stranger that has since been given the same id. */
export async function endRecordedGroups(db: Db): Promise<void> {
  const groups = db.groups.list()
  const running = groups.length > 0 ? await listProcesses() : []
  await Promise.all(
    groups.map(async ({ pid, startedAt, seenAt }) => {
      const starts = running.filter(({ group }) => group === pid).map((member) => member.startedAt)
      if (starts.some((at) => at > startedAt - clockSlackMs && at < seenAt + clockSlackMs)) await endProcessTree(pid)
      db.groups.forget(pid)
    }),
  )
}
