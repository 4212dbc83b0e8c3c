import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import { failedWith } from '../../system/error-codes.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { endProcessTree, groupIsAlive } from '../process-groups.ts'
import type { GroupCalls } from '../protocol.ts'
import type { Output } from './output.ts'
import { openPipe } from './pipes.ts'

export interface Command {
  /** A line for the shell, or a program and its arguments. */
  readonly command: string | readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string>>
  readonly output: Output
  readonly seconds: number | null
}

export interface CommandEnd {
  /** Null when it succeeded. */
  readonly failure: string | null
  /** The file that takes the further output of what it left running, if it left anything. */
  readonly backgroundOutput: string | null
}

const onWindows = process.platform === 'win32'
export const shellProgram = onWindows ? 'cmd.exe' : existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'

const liveGroups = new Set<number>()

/** Runs a command in a process group of its own, and returns when it exits, whatever its children do. */
export async function runCommand(command: Command, host: GroupCalls, signal: AbortSignal): Promise<CommandEnd> {
  signal.throwIfAborted()
  const line = commandLine(command.command)
  if (onWindows && /[\r\n]/.test(line.trim())) {
    throw new Error('cmd.exe would run only the first line of this command. Join the lines with &&, or use a script.')
  }
  const { child, streams } = startOrExplain(command)
  for (const stream of streams) stream.setEncoding('utf8').on('data', (text: string) => command.output.write(text))
  const { pid } = child
  if (pid === undefined) {
    const [error] = (await once(child, 'error')) as [Error]
    const way = existsSync(command.cwd) ? 'Check that it is installed and on PATH.' : 'That folder no longer exists.'
    return { failure: `Cannot run ${line} in ${command.cwd}: ${messageOf(error)}. ${way}`, backgroundOutput: null }
  }
  liveGroups.add(pid)
  host.groupStarted(pid, line, command.cwd)

  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')))
  const failure = await awaitExit(child, pid, command.seconds, signal)
  // A child that lives on keeps the pipe open, so its end cannot be waited for.
  await Promise.race([drained, sleep(100).then(() => nextTurn())])
  const ended = (): void => {
    liveGroups.delete(pid)
    host.groupEnded(pid)
  }
  if (!(await groupIsAlive(pid))) {
    ended()
    return { failure, backgroundOutput: null }
  }
  host.groupLeft(pid)
  void groupEnd(pid).then(ended)
  return { failure, backgroundOutput: command.output.continueInFile() }
}

export async function endAllCommands(): Promise<void> {
  await Promise.all([...liveGroups].map(endProcessTree))
}

/** The command as a person would type it. */
export function commandLine(command: string | readonly string[]): string {
  if (typeof command === 'string') return command
  if (!onWindows) return command.map(quoteWord).join(' ')
  return command.map((word) => (/^[\w@+=:,./-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`)).join(' ')
}

function startOrExplain(command: Command): ReturnType<typeof start> {
  try {
    return start(command)
  } catch (cause) {
    if (!failedWith(cause, 'E2BIG', 'ENAMETOOLONG')) throw cause
    throw new Error('The command is too long for this system. Put it in a file, and run that.', { cause })
  }
}

function start({ command, cwd, env }: Command): { child: ChildProcess; streams: Readable[] } {
  // On Windows, programs such as npm are scripts that only the shell can start.
  const viaShell = typeof command === 'string' || onWindows
  const [program = '', ...args] = viaShell ? [commandLine(command)] : command
  const options = { cwd, env, shell: viaShell && shellProgram, detached: !onWindows, windowsHide: true }
  if (process.platform !== 'linux') {
    const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] })
    return { child, streams: [child.stdout, child.stderr] }
  }
  const { reader, writer } = openPipe()
  try {
    return { child: spawn(program, args, { ...options, stdio: ['ignore', writer, writer] }), streams: [reader] }
  } finally {
    closeSync(writer)
  }
}

async function awaitExit(
  child: ChildProcess,
  pid: number,
  seconds: number | null,
  signal: AbortSignal,
): Promise<string | null> {
  let stopping: Promise<string> | undefined
  const stopWith = (reason: string) => (): void => {
    stopping ??= endProcessTree(pid).then(() => reason)
  }
  const stop = stopWith('The command was stopped.')
  const timeUp = stopWith(
    `The command was stopped at its limit of ${seconds} seconds. Run long work in the background.`,
  )
  const timer = seconds === null ? undefined : setTimeout(timeUp, seconds * 1000)
  signal.addEventListener('abort', stop)
  const [status, killedBy] = (await once(child, 'exit')) as [number | null, string | null]
  signal.removeEventListener('abort', stop)
  clearTimeout(timer)
  if (stopping) return stopping
  if (status === 0) return null
  return killedBy ? `The command was ended by ${killedBy}.` : `The command exited with status ${status}.`
}

async function groupEnd(pid: number): Promise<void> {
  do await sleep(2000)
  while (await groupIsAlive(pid))
}
