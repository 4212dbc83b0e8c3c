import { execFile } from 'node:child_process'
import { readFile, readlink } from 'node:fs/promises'
import { setTimeout as delay } from 'node:timers/promises'
import { promisify } from 'node:util'
import { listProcesses, type RunningProcess } from '../../processes/table.ts'
import { ProcessTree } from '../../processes/tree.ts'
import { powerShell } from '../../system/windows.ts'
import type { HostCalls } from '../protocol.ts'

const lookMs = 2000
const isShell = (line: string): boolean => /^(\S*\/)?(ba|da|z|fi)?sh -/.test(line)
const identity = ({ pid, startedAt }: RunningProcess): string => `${pid} ${startedAt}`

/** Finds what an agent's own shell has left running, among the agent's other processes. */
export class Leftovers {
  readonly #agentPid: number
  #tree: ProcessTree | undefined
  #known = new Set<string>()

  constructor(agentPid: number) {
    this.#agentPid = agentPid
  }

  /** What runs now is part of the agent. */
  async takeStock(host: HostCalls): Promise<void> {
    await this.#look(host)
  }

  /** Hands the host each command that began since the last look and still runs. True if there was any. */
  async handOver(host: HostCalls, cwd: string): Promise<boolean> {
    const { fresh, old } = await this.#look(host)
    const isAmong = (some: readonly RunningProcess[], pid: number): boolean => some.some((each) => each.pid === pid)
    const left = new Map<number, string>()
    for (const root of fresh.filter(({ parent }) => !isAmong(fresh, parent))) {
      const hasOwnGroup = !old.some(({ group }) => group === root.group)
      const members = new ProcessTree(root.pid, fresh).membersAmong(fresh)
      const lines = await Promise.all(members.map(commandLineOf))
      const isWrapped = isShell(lines[members.indexOf(root.pid)] ?? '')
      // Such as a language server or an MCP server that it started late.
      if (isAmong(old, root.parent) && (!hasOwnGroup || (!isWrapped && (await talksToParent(root.pid))))) continue
      const line = lines.find((each) => each && !isShell(each)) ?? lines.find(Boolean)
      if (line) left.set(hasOwnGroup ? root.group : root.pid, line)
    }
    for (const [pid, line] of left) {
      host.groupStarted(pid, line, cwd)
      host.groupLeft(pid)
      host.agentLeft(pid)
      void ended(pid).then(() => host.groupEnded(pid))
    }
    return left.size > 0
  }

  async #look(host: HostCalls): Promise<{ fresh: RunningProcess[]; old: RunningProcess[] }> {
    // A daemon has left the tree, and only the monitor still knows it.
    const tagged = await host.pidsOf('turn')
    const running = await listProcesses()
    const pids = new Set([
      ...tagged,
      ...(this.#tree ??= new ProcessTree(this.#agentPid, running)).membersAmong(running),
    ])
    const own = running.filter(({ pid }) => pids.has(pid))
    const { fresh = [], old = [] } = Object.groupBy(own, (each) => (this.#known.has(identity(each)) ? 'old' : 'fresh'))
    this.#known = new Set(own.map(identity))
    return { fresh, old }
  }
}

async function ended(leader: number): Promise<void> {
  do await delay(lookMs)
  while ((await listProcesses()).some(({ pid, group }) => pid === leader || group === leader))
}

/** Empty for a process that has ended. */
async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux')
    return (await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')).replaceAll('\0', ' ').trim()
  const [program, ...args] =
    process.platform === 'win32'
      ? [powerShell(), '-NoProfile', '-Command', `(Get-CimInstance Win32_Process -Filter ProcessId=${pid}).CommandLine`]
      : ['/bin/ps', '-o', 'command=', '-p', String(pid)]
  const { stdout } = await promisify(execFile)(program, args, { windowsHide: true }).catch(() => ({ stdout: '' }))
  return stdout.trim()
}

/** Whether both its input and its output are pipes. Only Linux tells. */
async function talksToParent(pid: number): Promise<boolean> {
  const ends = await Promise.all([0, 1].map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')))
  return ends.every((end) => /^(pipe|socket):/.test(end))
}
