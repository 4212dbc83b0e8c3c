import type { ChildProcess } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Db } from '../db/database.ts'
import { failedWith } from '../system/error-codes.ts'
import { listProcesses, type RunningProcess } from './process-table.ts'
import { ProcessTree } from './process-tree.ts'

const politeMs = 1000
const giveUpMs = 5000
const clockSlackMs = 3000

/**
 * Records a group, so that start-up ends it after a crash; answers with the function that forgets it.
 * Call it again when the leader exits and leaves children, since they are recognised by when they began.
 */
export function trackProcessGroup(db: Db, pid: number): () => void {
  db.run(
    'INSERT INTO process_groups VALUES (?, ?, ?) ON CONFLICT (pid) DO UPDATE SET seen_at = excluded.seen_at',
    pid,
    Date.now(),
    Date.now(),
  )
  return () => void db.run('DELETE FROM process_groups WHERE pid = ?', pid)
}

/** Ends what an earlier host recorded and left running, and no stranger that has since been given the same id. */
export async function endRecordedGroups(db: Db): Promise<void> {
  const groups = db.all<{ pid: number; started_at: number; seen_at: number }>('SELECT * FROM process_groups')
  if (groups.length === 0) return
  const running = await listProcesses()
  const ours = groups.filter(({ pid, started_at, seen_at }) =>
    running.some(
      ({ group, startedAt }) =>
        group === pid && startedAt > started_at - clockSlackMs && startedAt < seen_at + clockSlackMs,
    ),
  )
  await Promise.all(ours.map(({ pid }) => endProcessTree(pid)))
  db.run('DELETE FROM process_groups')
}

/** Ends a running process, its descendants and every group that one of them leads. */
export async function endProcessTree(pid: number): Promise<void> {
  const running = await listOthers()
  await endMembers(new ProcessTree(pid, running), running)
}

/** The same for a child that may have exited, and whose id may then be a stranger's by now. */
export async function endChild(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return
  await (hasExited(child) ? endMembers(new ProcessTree(child.pid, [])) : endProcessTree(child.pid))
}

/** What this process started without a group of its own, if it leads its group. */
export async function endRestOfOwnGroup(): Promise<void> {
  const running = await listOthers()
  const rest = running.filter(({ pid, group }) => group === process.pid && pid !== process.pid)
  await Promise.all(rest.map(({ pid }) => endMembers(new ProcessTree(pid, running), running)))
}

/** A running process's tree as it is now. Once the process has left, nothing shows which were its children. */
export async function treeOf(pid: number): Promise<ProcessTree> {
  return new ProcessTree(pid, await listOthers())
}

/** Politely first, and by force after a second. */
export async function endMembers(tree: ProcessTree, listed?: readonly RunningProcess[]): Promise<void> {
  const asked = new Set<number>()
  let running = listed ?? (await listOthers())
  for (const began = Date.now(); ; running = await listOthers()) {
    const members = tree.membersAmong(running).filter((member) => member !== process.pid)
    const waited = Date.now() - began
    for (const member of members) {
      if (waited > giveUpMs || (asked.has(member) && waited > politeMs)) signal(member, 'SIGKILL')
      else if (!asked.has(member)) signal(member, 'SIGTERM')
      asked.add(member)
    }
    if (members.length === 0 || waited > giveUpMs) return
    await sleep(15)
  }
}

export async function groupIsAlive(pid: number): Promise<boolean> {
  if (process.platform === 'win32' || !signal(-pid, 0)) return false
  return (await listProcesses()).some(({ group }) => group === pid)
}

export function hasExited({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode !== null || signalCode !== null
}

/** Outside Linux the listing is itself a child of this process, and would keep this process's own tree alive forever. */
async function listOthers(): Promise<RunningProcess[]> {
  return (await listProcesses()).filter(({ pid, parent }) => parent !== process.pid || signal(pid, 0))
}

/** False when the target has ended, or now runs as another user and so is out of reach. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name)
  } catch (error) {
    if (failedWith(error, 'ESRCH', 'EPERM')) return false
    throw error
  }
}
