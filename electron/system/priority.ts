import { writeFileSync } from 'node:fs'
import { constants, getPriority, setPriority } from 'node:os'
import { failedWith, isOutOfReach } from './error-codes.ts'

const levels = { low: constants.priority.PRIORITY_BELOW_NORMAL, lowest: constants.priority.PRIORITY_LOW }
const retryMs = 110

export type Priority = keyof typeof levels

/** Has a process, and all that it starts, take the processor time that the window and the user's own work leave. */
export function giveWay(level: Priority, { pid = process.pid, leadsSession = true } = {}): void {
  // Only root may raise a priority.
  if (getPriority(pid) >= levels[level]) return
  setPriority(pid, levels[level])
  if (leadsSession && process.platform === 'linux') lowerSession(pid, levels[level])
}

/** Linux may share time among sessions before it looks at their processes. See "autogroup" in sched(7). */
function lowerSession(pid: number, nice: number): void {
  try {
    writeFileSync(`/proc/${pid}/autogroup`, String(nice), { flag: 'r+' })
  } catch (error) {
    // The whole machine may make ten such changes a second. Another's id may be a stranger's by the next.
    if (failedWith(error, 'EAGAIN') && pid === process.pid) setTimeout(lowerSession, retryMs, pid, nice).unref()
    else if (!isOutOfReach(error) && !failedWith(error, 'EAGAIN', 'EROFS', 'EINVAL', 'ESRCH')) throw error
  }
}
