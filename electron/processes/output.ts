import { once } from 'node:events'
import type { Readable } from 'node:stream'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { withJoinedOutput } from '../system/joined-output.ts'
import { launch, type Launch, type Launched } from './launch.ts'

/** Starts a command with no input, and answers with the streams of its output. */
export function launchWithOutput(spec: Launch): { launched: Launched; streams: Readable[] } {
  const { started, outputs } = withJoinedOutput(
    (stdio) => launch(spec, stdio),
    ({ child }) => child,
  )
  return { launched: started, streams: outputs }
}

/** A child that lives on, or a daemon that left the group, keeps the pipe open, so `soon` waits only a moment for its end. */
export function drainedSoon(streams: readonly Readable[]): { drained: Promise<unknown>; soon(): Promise<unknown> } {
  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')))
  return { drained, soon: () => Promise.race([drained, sleep(100)]).then(() => nextTurn()) }
}
