import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Repository, Side } from './repository.ts'

/** What the benchmark needs to know to start a server. */
export interface Setting {
  readonly scratch: string
  readonly modelUrl: string
  readonly modelEnv: Record<string, string>
  /** A clean repository of that many files. Making a large one takes long, so a side gets the same in every part. */
  readonly repository: (side: Side, files: number) => Promise<Repository>
}

export interface Server {
  readonly pid: number
  stop(): Promise<void>
}

/** Pleach or its peer, as a server in a scratch home. Each call answers once its work can be seen on disk. */
export interface Contender extends Server {
  open(directory: string): Promise<Conversation>
}

export interface Conversation {
  /** A turn in which the model makes one shell call per command. Answers with the id that reverts it. */
  turn(commands: string[]): Promise<string>
  revert(id: string): Promise<void>
  createWorktree(name: string): Promise<string>
  removeWorktree(directory: string): Promise<unknown>
  /** A sub-agent that runs a command in a worktree of its own, or from the peer only a worktree. Answers with its folder. */
  branchOut(name: string): Promise<string>
}

const running = new Set<() => Promise<void>>()

/** Those that a part left running when it failed. */
export async function stopServers(): Promise<void> {
  for (const stop of running) await stop()
}

/** Starts a server, and answers once it prints a line with its address. */
export async function startServer(
  [program = '', ...args]: string[],
  cwd: string,
  env: Record<string, string>,
): Promise<Server & { line: string }> {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  async function stop(): Promise<void> {
    running.delete(stop)
    child.kill()
    await exited
  }
  running.add(stop)
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.includes('http://')) continue
    child.stdout.resume()
    return { pid: child.pid!, line, stop }
  }
  throw new Error(`${program} ended before it listened.`)
}
