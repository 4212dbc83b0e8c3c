import { once } from 'node:events'
import { closeSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../system/abort.ts'
import { groupIsAlive } from './groups.ts'
import { launch, type Exit, type Launch, type Launched } from './launch.ts'
import { openPipe } from './pipes.ts'

export interface CommandRun extends Launch {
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
  const { launched, streams } = launchWithOutput(run)
  for (const stream of streams) stream.setEncoding('utf8').on('data', run.onOutput)
  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')))

  const exit = await unlessAborted(launched.exited, signal).catch(() => stopped)
  const { pid } = launched
  const leftRunning = exit !== stopped && owner.groupLeft && pid !== undefined && (await groupIsAlive(pid))
  if (!leftRunning) await launched.end()
  // A child that lives on, or a daemon that left the group, keeps the pipe open, so its end cannot be waited for.
  await Promise.race([drained, sleep(100).then(() => nextTurn())])
  if (leftRunning) {
    owner.groupLeft?.(pid)
    void groupEnd(pid).then(() => owner.groupEnded(pid))
  } else if (!owner.groupLeft) for (const stream of streams) stream.destroy()
  return { ...exit, leftRunning }
}

function launchWithOutput(spec: Launch): { launched: Launched; streams: Readable[] } {
  if (process.platform !== 'linux') {
    const launched = launch(spec, ['ignore', 'pipe', 'pipe'])
    return { launched, streams: [launched.child.stdout, launched.child.stderr].filter((stream) => stream != null) }
  }
  const { reader, writer } = openPipe()
  try {
    return { launched: launch(spec, ['ignore', writer, writer]), streams: [reader] }
  } finally {
    closeSync(writer)
  }
}

async function groupEnd(pid: number): Promise<void> {
  do await sleep(2000)
  while (await groupIsAlive(pid))
}
