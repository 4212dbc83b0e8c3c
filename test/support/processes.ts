import { spawnSync } from 'node:child_process'

/** Whether a process still runs. One that has ended but that nobody has reaped, as in a container, does not. */
export function isRunning(pid: number): boolean {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
  if (error) throw error
  return /^[^Z]/.test(stdout.trim())
}

/** The agents' processes of a host that runs in this one. */
export function agentProcesses(): number[] {
  const { stdout } = spawnSync('pgrep', ['-P', String(process.pid), '-f', 'agent\\.js$'], { encoding: 'utf8' })
  return stdout.split('\n').filter(Boolean).map(Number)
}
