import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../system/abort.ts'
import { groupIsAlive } from './groups.ts'
import type { Exit, Launch, Launched } from './launch.ts'
import { launchAside } from './launch-aside.ts'
import { drainedSoon, launchWithOutput } from './output.ts'
import { launchThrough, type Routing } from './route.ts'

export interface CommandRun extends Launch {
  /** Without it, the command is a plain child of this process. The host has the spawner start its own. */
  readonly routing?: Routing | 'spawner'
  /** Takes both outputs, in the order that they were written. */
  readonly onOutput: (text: string) => void
  /** Ends the command and all that it started. */
  readonly signal: AbortSignal
}

const stopped: Exit = { status: null, how: 'was stopped' }

/** Runs a command with no input, and answers when it exits. */
export async function runCommand(run: CommandRun): Promise<Exit & { leftRunning?: boolean }> {
  const { signal, owner } = run
  if (signal.aborted) return stopped
  const { launched, streams } = await start(run)
  for (const stream of streams) stream.setEncoding('utf8').on('data', run.onOutput)
  const { soon } = drainedSoon(streams)

  const exit = await unlessAborted(launched.exited, signal).catch(() => stopped)
  const { pid } = launched
  const leftRunning = exit !== stopped && owner.groupLeft && pid !== undefined && (await groupIsAlive(pid))
  if (!leftRunning) await launched.end()
  await soon()
  if (leftRunning) {
    owner.groupLeft?.(pid)
    void groupEnd(pid).then(() => owner.groupEnded(pid))
  } else if (!owner.groupLeft) for (const stream of streams) stream.destroy()
  return { ...exit, leftRunning }
}

async function start({ routing, ...spec }: CommandRun): Promise<{ launched: Launched; streams: Readable[] }> {
  if (!routing) return launchWithOutput(spec)
  if (routing === 'spawner') {
    const { launched, child } = launchAside(spec, 'output')
    return { launched: await launched, streams: [child.stdout, child.stderr] }
  }
  const launched = await launchThrough(spec, routing, { takesInput: false })
  return { launched, streams: [launched.stdout] }
}

async function groupEnd(pid: number): Promise<void> {
  do await sleep(2000)
  while (await groupIsAlive(pid))
}
