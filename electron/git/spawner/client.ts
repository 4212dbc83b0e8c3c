import { type SendHandle, spawn } from 'node:child_process'
import { parse } from 'node:path'
import { createBirpc } from 'birpc'
import { entryPoint } from '../../system/entry-points.ts'
import type { GitCall, GitEnd, SpawnerCalls } from './main.ts'
import { isAboutChild, type Program, type Report } from './protocol.ts'
import { Spawned } from './spawned.ts'

export interface Spawner {
  run(call: GitCall): Promise<GitEnd>
  stop(id: string): Promise<void>
}

interface OwnSpawner extends Spawner {
  spawn(program: Program): Spawned
}

let own: OwnSpawner | undefined
let shared: Spawner | undefined

/**
 * The small process that starts git, and the host's other children. On Linux, starting a program copies the caller's page tables, which would stall
 * the host for longer than most git commands take. It starts on demand, also after it has died, and ends with the host.
 */
export function spawner(): Spawner {
  return shared ?? (own ??= start())
}

/** Starts a child whose streams or messages are needed while it runs. */
export function spawnAside(program: Program): Spawned {
  return (own ??= start()).spawn(program)
}

/** For a thread, which shares the host's. */
export function useSpawner(other: Spawner): void {
  shared = other
}

function start(): OwnSpawner {
  const child = spawn(process.execPath, ['--max-semi-space-size=1', entryPoint('spawner')], {
    cwd: parse(process.execPath).root,
    // Windows would look for git in a project's folder before the PATH.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NoDefaultCurrentDirectoryInExePath: '1' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    windowsHide: true,
  })
  const children = new Map<number, Spawned>()
  const listen = (take: (message: unknown) => void): void =>
    void child.on('message', (message, handle: SendHandle) =>
      isAboutChild<Report>(message) ? children.get(message.child)?.take(message, handle) : take(message),
    )
  const { run, stop, $close } = createBirpc<SpawnerCalls>(
    {},
    { post: (message) => child.send(message, () => {}), on: listen, timeout: -1 },
  )
  const lost = (cause: unknown): void => {
    if (own?.stop === stop) own = undefined
    for (const each of children.values()) each.lose()
    $close(new Error(`the process that starts git has ended (${String(cause)}).`))
  }
  child.on('error', lost).on('exit', (status, signal) => lost(signal ?? status))
  let [running, lastId] = [0, 0]
  // It keeps the host alive only while something runs.
  const count = (change: number): void => {
    running += change
    for (const handle of [child, child.channel]) handle?.[running > 0 ? 'ref' : 'unref']()
  }
  count(0)
  return {
    stop,
    run(call) {
      count(1)
      return run(call).finally(() => count(-1))
    },
    spawn(program) {
      const id = ++lastId
      const spawned = new Spawned((order, handle, sent = () => {}) => child.send({ ...order, child: id }, handle, sent))
      children.set(id, spawned)
      count(1)
      child.send({ start: program, child: id }, () => {})
      void spawned.done.then(() => {
        children.delete(id)
        count(-1)
      })
      return spawned
    },
  }
}
