import { once } from 'node:events'
import { closeSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Readable } from 'node:stream'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { checked, closeOnExec, pipe2 } from '../system/linux.ts'
import { launch, type Launch, type Launched } from './launch.ts'

/** Starts a command with no input, and answers with the streams of its output. */
export function launchWithOutput(spec: Launch): { launched: Launched; streams: Readable[] } {
  if (process.platform !== 'linux') {
    const launched = launch(spec, ['ignore', 'pipe', 'pipe'])
    return { launched, streams: [launched.child.stdout, launched.child.stderr].filter((stream) => stream != null) }
  }
  // Node's pipes are sockets, on which Linux fails `> /dev/stderr`. One real pipe also keeps both outputs in order.
  const ends = new Int32Array(2)
  checked('pipe2', pipe2(ends, closeOnExec))
  const [reader, writer] = [new Socket({ fd: ends[0], readable: true, writable: false }), ends[1]!]
  try {
    return { launched: launch(spec, ['ignore', writer, writer]), streams: [reader] }
  } finally {
    closeSync(writer)
  }
}

/** A child that lives on, or a daemon that left the group, keeps the pipe open, so `soon` waits only a moment for its end. */
export function drainedSoon(streams: readonly Readable[]): { drained: Promise<unknown>; soon(): Promise<unknown> } {
  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')))
  return { drained, soon: () => Promise.race([drained, sleep(100)]).then(() => nextTurn()) }
}
