import type { ChildProcess, StdioOptions } from 'node:child_process'
import { existsSync } from 'node:fs'
import type { Stream } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { spawn } from 'cross-spawn'
import { withoutGitLocation } from '../git/run.ts'
import type { Ending } from '../git/spawner/spawned.ts'
import { failedWith } from '../system/error-codes.ts'
import { onWindows, withWindowsDefaults } from '../system/windows.ts'
import { endMembers, groupIsAlive, treeOf } from './groups.ts'
import type { Owner } from './owner.ts'
import { commandLine, startOf, tooLong, type Command } from './shell.ts'
import { ProcessTree } from './tree.ts'

export interface Launch {
  readonly command: Command
  readonly cwd: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly owner: Owner
  /** Starts Pleach's own executable as the app, not as Node. */
  readonly asApp?: boolean
}

export interface Exit {
  /** Null unless it ran and ended by itself. */
  readonly status: number | null
  /** Ends a sentence about the process: "exited with status 3". */
  readonly how: string
}

export interface Launched {
  /** Undefined when it could not start; `exited` says why. */
  readonly pid: number | undefined
  /** The process itself, whatever its children do. Never rejects. */
  readonly exited: Promise<Exit>
  /** Ends it and all that it started, and tells the owner. `askToLeave` gives it the chance to go by itself. */
  end(askToLeave?: () => Promise<unknown>): Promise<void>
}

/** What really runs. Every launch passes through here, so this is the place for any policy on what a process may do. */
export function invocationOf({ command, cwd, env, asApp }: Omit<Launch, 'owner'>): {
  program: string
  args: string[]
  cwd: string
  env: Record<string, string>
  windowsVerbatimArguments?: boolean
} {
  const { ELECTRON_RUN_AS_NODE: _, ...inherited } = withWindowsDefaults(withoutGitLocation(env))
  const start = startOf(command, inherited, cwd)
  const [program = '', ...args] = start.argv
  // Pleach's own executable stands in for Node. Any other Electron app must not be turned into it.
  const asNode = !asApp &&
    program === process.execPath &&
    'electron' in process.versions && { ELECTRON_RUN_AS_NODE: '1' }
  const variables = { ...inherited, ...start.env, ...asNode, PWD: cwd }
  return { program, args, cwd, env: variables, ...(start.verbatim && { windowsVerbatimArguments: true }) }
}

/** Starts a process in a group of its own. Call `end` even after it has exited, since its children may not have. */
export function launch(spec: Launch, stdio: StdioOptions): Launched & { child: ChildProcess; lastErrors(): string } {
  const child = spawnOrExplain(spec, stdio)
  const exited = new Promise<Exit>((resolve) => {
    child.once('exit', (status, signal) => resolve(exitOf(spec, { status, signal })))
    child.on('error', (error) => resolve(exitOf(spec, { error })))
  })
  return { ...owned(spec, child.pid, exited), child, lastErrors: tailOf(child.stderr) }
}

const isTooLong = (error: unknown): boolean => failedWith(error, 'E2BIG', 'ENAMETOOLONG')

export function exitOf({ cwd }: Launch, ending: Ending): Exit {
  if ('status' in ending) {
    const { status, signal } = ending
    return { status, how: signal ? `was ended by ${signal}` : `exited with status ${status}` }
  }
  if (isTooLong(ending.error)) return { status: null, how: `could not start. ${tooLong().message.slice(0, -1)}` }
  const way = existsSync(cwd) ? 'Check that it is installed and on PATH' : 'That folder no longer exists'
  return { status: null, how: `could not start in ${cwd}: ${ending.error.message}. ${way}` }
}

/** Hands a process that leads a group to its owner. */
export function owned({ owner, command, cwd }: Launch, pid: number | undefined, exited: Promise<Exit>): Launched {
  if (pid === undefined) return { pid, exited, end: async () => {} }
  let running = true
  void exited.then(() => (running = false))
  let ending: Promise<void> | undefined
  const end = async (askToLeave?: () => Promise<unknown>): Promise<void> => {
    // Once it has exited, its id may be a stranger's, and only its group shows which were its children.
    const tree = running ? await treeOf(pid) : null
    await askToLeave?.()
    if (tree || onWindows || (await groupIsAlive(pid))) await endMembers(tree ?? new ProcessTree(pid, []))
    owner.groupEnded(pid)
  }
  owner.groupStarted(pid, commandLine(command), cwd)
  return { pid, exited, end: (askToLeave) => (ending ??= end(askToLeave)) }
}

/** Keeps the end of a process's error output, to explain its failure. */
export function tailOf(stream: Stream | null): () => string {
  let tail = Buffer.alloc(0)
  stream?.on('data', (bytes: Buffer | string) => (tail = Buffer.concat([tail, Buffer.from(bytes)]).subarray(-2000)))
  return () => stripVTControlCharacters(tail.toString()).trim()
}

function spawnOrExplain(spec: Launch, stdio: StdioOptions): ChildProcess {
  const { program, args, ...place } = invocationOf(spec)
  try {
    return spawn(program, args, { ...place, stdio, detached: !onWindows, windowsHide: true })
  } catch (cause) {
    throw isTooLong(cause) ? tooLong(cause) : cause
  }
}
