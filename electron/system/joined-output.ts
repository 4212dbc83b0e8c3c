import type { ChildProcess, StdioOptions } from 'node:child_process'
import { closeSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Readable } from 'node:stream'
import { checked, closeOnExec, pipe2 } from './linux.ts'

/** Starts a process with no input, and answers with the streams of its output: on Linux, one for both. */
export function withJoinedOutput<Started>(
  start: (stdio: StdioOptions) => Started,
  childOf: (started: Started) => ChildProcess,
): { started: Started; outputs: Readable[] } {
  if (process.platform !== 'linux') {
    const started = start(['ignore', 'pipe', 'pipe'])
    const { stdout, stderr } = childOf(started)
    return { started, outputs: [stdout, stderr].filter((stream) => stream != null) }
  }
  // Node's pipes are sockets, on which Linux fails `> /dev/stderr`. One real pipe also keeps both outputs in order.
  const ends = new Int32Array(2)
  checked('pipe2', pipe2(ends, closeOnExec))
  const [reader, writer] = [new Socket({ fd: ends[0], readable: true, writable: false }), ends[1]!]
  try {
    return { started: start(['ignore', writer, writer]), outputs: [reader] }
  } finally {
    closeSync(writer)
  }
}
