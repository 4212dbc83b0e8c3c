import { once } from 'es-toolkit'
import { koffi } from '../system/linux.ts'
import type { RunningProcess } from './table.ts'

// Each command's end needs a listing, and PowerShell would take most of a second for one.

const [snapshotOfProcesses, queryLimitedInformation, invalidHandle] = [0x2, 0x1000, -1]
/** PROCESSENTRY32W, as laid out on x64 and arm64. */
const entry = { size: 568, pid: 8, parent: 32 }
/** Windows counts tenths of microseconds from 1601. */
const millisecondsTo1970 = 11_644_473_600_000

const kernel = once(() => {
  const library = koffi().load('kernel32.dll')
  const bind = (declaration: string) => library.func(declaration) as (...args: (number | Buffer)[]) => number
  return {
    snapshot: bind('intptr_t CreateToolhelp32Snapshot(uint32_t, uint32_t)'),
    first: bind('int Process32FirstW(intptr_t, void *)'),
    next: bind('int Process32NextW(intptr_t, void *)'),
    open: bind('intptr_t OpenProcess(uint32_t, int, uint32_t)'),
    times: bind('int GetProcessTimes(intptr_t, void *, void *, void *, void *)'),
    close: bind('int CloseHandle(intptr_t)'),
  }
})

/** Windows has no process groups, so each process counts as leading its own. */
export function listOnWindows(): RunningProcess[] {
  const { snapshot, first, next, close } = kernel()
  const handle = snapshot(snapshotOfProcesses, 0)
  if (handle === invalidHandle) throw new Error('Windows does not list its processes.')
  const all: RunningProcess[] = []
  const row = Buffer.alloc(entry.size)
  row.writeUInt32LE(entry.size)
  for (let more = first(handle, row); more; more = next(handle, row)) {
    const pid = row.readUInt32LE(entry.pid)
    const startedAt = startOf(pid)
    if (startedAt !== null) all.push({ pid, parent: row.readUInt32LE(entry.parent), group: pid, startedAt })
  }
  close(handle)
  // An orphan keeps its dead parent's id, which a younger, unrelated process may hold by now.
  const starts = new Map(all.map((each) => [each.pid, each.startedAt]))
  return all.map((each) => ((starts.get(each.parent) ?? Infinity) > each.startedAt ? { ...each, parent: 0 } : each))
}

/** Null for a process that has ended, or that is out of this user's reach. */
function startOf(pid: number): number | null {
  const { open, times, close } = kernel()
  const handle = open(queryLimitedInformation, 0, pid)
  if (!handle) return null
  const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)]
  const isKnown = times(handle, created, unused, unused, unused)
  close(handle)
  return isKnown ? Number(created.readBigUInt64LE() / 10_000n) - millisecondsTo1970 : null
}
