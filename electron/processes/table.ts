import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { promisify } from 'node:util'
import { failedWith } from '../system/error-codes.ts'
import { listOnWindows } from './windows-table.ts'

export interface RunningProcess {
  readonly pid: number
  readonly parent: number
  readonly group: number
  /** Milliseconds since 1970, good to about a second, and the same in every listing. */
  readonly startedAt: number
}

const run = promisify(execFile)
/** Those who ask together share a listing that has not begun. */
let nextListing: Promise<RunningProcess[]> | undefined
const bootedAt = Date.now() - uptime() * 1000

/** Every live process. Zombies are left out: they have ended, and a container may never reap them. */
export async function listProcesses(): Promise<RunningProcess[]> {
  if (process.platform === 'linux') return (nextListing ??= nextTurn().then(fromProc))
  return process.platform === 'win32' ? listOnWindows() : fromPs()
}

async function fromProc(): Promise<RunningProcess[]> {
  nextListing = undefined
  const [millisecondsPerTick, processesAtOnce] = [10, 40]
  const running = []
  for (const [index, name] of readdirSync('/proc')
    .filter((each) => /^\d+$/.test(each))
    .entries()) {
    if ((index + 1) % processesAtOnce === 0) await nextTurn()
    const stat = readStat(name)
    if (stat === null) continue
    // The program's name comes in parentheses, and may itself hold spaces and parentheses.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    if (fields[0] === 'Z' || fields[0] === 'X') continue
    const startedAt = bootedAt + Number(fields[19]) * millisecondsPerTick
    running.push({ pid: Number(name), parent: Number(fields[1]), group: Number(fields[2]), startedAt })
  }
  return running
}

function readStat(pid: string): string | null {
  try {
    // For a file of unknown size, only this encoding spares Node a new buffer of 64 KB.
    return readFileSync(`/proc/${pid}/stat`, 'utf8')
  } catch (error) {
    // It ended after the listing, or belongs to another user under `hidepid`.
    if (failedWith(error, 'ENOENT', 'ESRCH', 'EPERM', 'EACCES')) return null
    throw error
  }
}

async function fromPs(): Promise<RunningProcess[]> {
  const columns = ['pid=', 'ppid=', 'pgid=', 'state=', 'lstart='].flatMap((column) => ['-o', column])
  const { stdout } = await run('/bin/ps', ['-A', ...columns], { env: { LC_ALL: 'C', TZ: 'UTC' } })
  return rowsOf(stdout)
    .filter((row) => !row[3]?.startsWith('Z'))
    .map(([pid, parent, group, , ...date]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      startedAt: Date.parse(`${date.join(' ')} UTC`),
    }))
}

function rowsOf(table: string): string[][] {
  return table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
}
