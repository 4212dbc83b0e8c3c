import { setTimeout as sleep } from 'node:timers/promises'
import { failedWith } from '../system/error-codes.ts'
import { listProcesses, type RunningProcess } from './table.ts'
import { ProcessTree } from './tree.ts'

const politeMs = 1000
const giveUpMs = 5000

/** Ends a running process, its descendants and every group that one of them leads. */
export async function endProcessTree(pid: number): Promise<void> {
  await endMembers(await treeOf(pid))
}

/** A running process's tree as it is now. Once the process has left, nothing shows which were its children. */
export async function treeOf(pid: number): Promise<ProcessTree> {
  return new ProcessTree(pid, await listOthers())
}

/** Politely first, and by force after a second. This process itself is spared. */
export async function endMembers(tree: ProcessTree): Promise<void> {
  const asked = new Set<number>()
  for (const began = Date.now(); ; await sleep(15)) {
    const members = tree.membersAmong(await listOthers()).filter((member) => member !== process.pid)
    const waited = Date.now() - began
    for (const member of members) {
      if (waited > giveUpMs || (asked.has(member) && waited > politeMs)) signal(member, 'SIGKILL')
      else if (!asked.has(member)) signal(member, 'SIGTERM')
      asked.add(member)
    }
    if (members.length === 0 || waited > giveUpMs) return
  }
}

export async function groupIsAlive(pid: number): Promise<boolean> {
  if (process.platform === 'win32' || !signal(-pid, 0)) return false
  return (await listProcesses()).some(({ group }) => group === pid)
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
