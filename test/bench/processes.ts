import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const msPerTick = 10

interface Process {
  readonly pid: number
  readonly parent: number
  readonly name: string
  /** Its own, and that of the children it has waited for. */
  readonly cpuMs: number
}

/** Empty when the process has ended meanwhile. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8')
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return ''
    throw error
  }
}

function descendants(root: number): Process[] {
  const all = readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .flatMap((pid) => {
      const [, name, rest] = /\((.*)\) (.*)/.exec(readProc(pid, 'stat')) ?? []
      if (!name || !rest || rest.startsWith('Z')) return []
      const fields = rest.split(' ').map(Number)
      return { pid, name, parent: fields[1]!, cpuMs: sum(fields.slice(11, 15)) * msPerTick }
    })
  const tree = all.filter(({ pid }) => pid === root)
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid))
  return tree
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}

/** The processor time used so far by a process and everything under it. */
export function cpuMs(root: number): number {
  return sum(descendants(root).map((process) => process.cpuMs))
}

/** The resident memory of a process and everything under it. Pages that they share count once for each. */
export function megabytes(root: number): number {
  const kilobytes = descendants(root).map(({ pid }) =>
    Number(/^VmRSS:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1] ?? 0),
  )
  return sum(kilobytes) / 1024
}

/** Waits for the background work of these processes to end, so that it is not charged to the next measurement. */
export async function settle(...roots: number[]): Promise<void> {
  const windowMs = 500
  const deadline = performance.now() + 180_000
  const used = (): number => sum(roots.map(cpuMs))
  while (performance.now() < deadline) {
    const before = used()
    await sleep(windowMs)
    const runsGit = roots.flatMap(descendants).some(({ name }) => name === 'git')
    if (!runsGit && Math.abs(used() - before) < windowMs * 0.06) return
  }
  throw new Error('A server was still busy after three minutes.')
}
