import { spawn } from 'node:child_process'
import { parse } from 'node:path'
import { createBirpc } from 'birpc'
import { entryPoint } from '../../system/entry-points.ts'
import type { GitCall, GitEnd, SpawnerCalls } from './main.ts'

export interface Spawner {
  run(call: GitCall): Promise<GitEnd>
  stop(id: string): Promise<void>
}

let current: Spawner | undefined

/**
 * The small process that starts git. On Linux, starting a program copies the caller's page tables, which would stall
 * the host for longer than most git commands take. It starts on demand, also after it has died, and ends with the host.
 */
export function spawner(): Spawner {
  return (current ??= start())
}

/** For a thread, which shares the host's. */
export function useSpawner(other: Spawner): void {
  current = other
}

function start(): Spawner {
  const child = spawn(process.execPath, ['--max-semi-space-size=1', entryPoint('spawner')], {
    cwd: parse(process.execPath).root,
    // Windows would look for git in a project's folder before the PATH.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NoDefaultCurrentDirectoryInExePath: '1' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    windowsHide: true,
  })
  const { run, stop, $close } = createBirpc<SpawnerCalls>(
    {},
    { post: (message) => child.send(message, () => {}), on: (take) => void child.on('message', take), timeout: -1 },
  )
  const lost = (cause: unknown): void => {
    if (current?.stop === stop) current = undefined
    $close(new Error(`the process that starts git has ended (${String(cause)}).`))
  }
  child.on('error', lost).on('exit', (status, signal) => lost(signal ?? status))
  let running = 0
  // It keeps the host alive only while git runs.
  const count = (change: number): void => {
    running += change
    for (const handle of [child, child.channel]) handle?.[running > 0 ? 'ref' : 'unref']()
  }
  return {
    stop,
    run(call) {
      count(1)
      return run(call).finally(() => count(-1))
    },
  }
}
