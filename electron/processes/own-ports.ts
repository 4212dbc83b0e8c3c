import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { failedWith, isOutOfReach, unless } from '../system/error-codes.ts'
import { answering } from '../system/listening.ts'
import { isWithin } from '../system/paths.ts'

/** A workspace's servers run in its folder, or in its sandbox, for which the host listens. */
export interface PortOwners {
  readonly directory: string
  readonly hostPid: number
}

export interface Listener {
  readonly port: number
  readonly isOwn: boolean
}

/**
 * Those of the ports that answer, and on which only the workspace listens. Any program may take one of its numbers,
 * even on `::1` beside its server on `127.0.0.1`. Windows does not tell a process's folder, so there all count.
 */
export async function ownPorts(ports: readonly number[], owners: PortOwners): Promise<number[]> {
  const open = await answering(ports)
  if (open.length === 0 || process.platform === 'win32') return open
  const listeners = process.platform === 'linux' ? listenersInProc(open, owners) : await listenersByLsof(open, owners)
  const byPort = Map.groupBy(listeners, ({ port }) => port)
  return open.filter((port) => byPort.get(port)?.every(({ isOwn }) => isOwn))
}

const isUnseen = (error: unknown): boolean => isOutOfReach(error) || failedWith(error, 'ESRCH')

export function listenersInProc(ports: readonly number[], { directory, hostPid }: PortOwners): Listener[] {
  const linkAt = (path: string): string | undefined => unless(isUnseen, () => readlinkSync(`/proc/${path}`))
  const held = new Set(
    readdirSync('/proc').flatMap((pid) => {
      const cwd = /^\d+$/.test(pid) ? linkAt(`${pid}/cwd`) : undefined
      if (Number(pid) !== hostPid && !(cwd && isWithin(directory, cwd))) return []
      return (unless(isUnseen, () => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) => linkAt(`${pid}/fd/${fd}`))
    }),
  )
  const tables = ['tcp', 'tcp6'].map((name) => unless(isUnseen, () => readFileSync(`/proc/net/${name}`, 'latin1')))
  const rows = tables.join('\n').matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A(?: +\S+){5} +(\d+)/gm)
  return [...rows]
    .map(([, port = '', inode]) => ({ port: Number.parseInt(port, 16), isOwn: held.has(`socket:[${inode}]`) }))
    .filter(({ port }) => ports.includes(port))
}

export async function listenersByLsof(ports: readonly number[], owners: PortOwners): Promise<Listener[]> {
  const sockets = await lsof(`-iTCP:${ports.join(',')}`, '-sTCP:LISTEN')
  if (sockets.length === 0) return []
  const folders = await lsof('-a', '-dcwd', `-p${sockets.map(({ pid }) => pid).join(',')}`)
  const own = folders.filter(({ name }) => isWithin(owners.directory, name)).map(({ pid }) => pid)
  return sockets.map(({ pid, name }) => ({
    port: Number(name.split(':').at(-1)),
    isOwn: pid === owners.hostPid || own.includes(pid),
  }))
}

const lsofPath = process.platform === 'darwin' ? '/usr/sbin/lsof' : '/usr/bin/lsof'

async function lsof(...selection: string[]): Promise<{ pid: number; name: string }[]> {
  const output = await new Promise<string>((resolve, reject) => {
    // Its status is 1 when any part of the selection matches nothing.
    execFile(lsofPath, ['-nPw', '-Fpn', ...selection], (error, stdout) =>
      error && error.code !== 1 ? reject(error) : resolve(stdout),
    )
  })
  return output.split(/^p/m).flatMap((fields) => {
    return Array.from(fields.matchAll(/^n(.*)/gm), ([, name = '']) => ({ pid: Number.parseInt(fields, 10), name }))
  })
}
