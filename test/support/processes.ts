import { spawnSync } from 'node:child_process'

/** Whether a process still runs. One that has ended but that nobody has reaped, as in a container, does not. */
export function isRunning(pid: number): boolean {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
  if (error) throw error
  return /^[^Z]/.test(stdout.trim())
}

function childrenOf(parent: number, pattern: string): number[] {
  const { stdout } = spawnSync('pgrep', ['-P', String(parent), '-f', pattern], { encoding: 'utf8' })
  return stdout.split('\n').filter(Boolean).map(Number)
}

/** The agents' processes of a host, by default one that runs in this process. They are its spawner's children. */
export function agentProcesses(host = process.pid): number[] {
  return childrenOf(host, 'spawner\\.js$').flatMap((spawner) => childrenOf(spawner, 'agent\\.js$'))
}
