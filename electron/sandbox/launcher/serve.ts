import type { Socket } from 'node:net'
import type { Readable, Writable } from 'node:stream'
import { messageOf } from '../../../shared/errors.ts'
import { Frame, onFrames, sendFrame } from '../../processes/frames.ts'
import { launch, type Launched } from '../../processes/launch.ts'
import { drainedSoon, launchWithOutput } from '../../processes/output.ts'
import type { LaunchRequest } from '../../processes/route.ts'
import { passOnTag } from '../monitor/tags.ts'

/** The commands whose first process has not exited, by its id. */
export const running = new Map<number, Launched>()

/** Starts the one command that a connection asks for, and carries its streams until they end. */
export function serveLaunch(socket: Socket): void {
  let stdin: Writable | null | undefined
  onFrames(socket, (kind, bytes) => {
    if (kind === Frame.input) stdin?.write(bytes)
    else if (kind === Frame.inputEnd) stdin?.end()
    else {
      try {
        stdin = start(socket, JSON.parse(bytes.toString()))
      } catch (error) {
        sendFrame(socket, Frame.refused, messageOf(error))
        socket.end()
      }
    }
  })
  socket.resume()
}

function start(socket: Socket, request: LaunchRequest): Writable | null {
  const { launched, stdin, outputs } = tagged(request)
  const { pid, exited } = launched
  if (pid !== undefined) running.set(pid, launched)
  sendFrame(socket, Frame.started, pid ?? null)
  for (const [kind, stream] of outputs) {
    stream.on('data', (bytes: Buffer) => sendFrame(socket, kind, bytes) || stream.pause())
    socket.on('drain', () => stream.resume()).on('close', () => stream.destroy())
  }
  const streams = outputs.map(([, stream]) => stream)
  const { drained, soon } = drainedSoon(streams)
  void exited.then(async (exit) => {
    running.delete(pid!)
    do await soon()
    while (socket.writableNeedDrain && !socket.destroyed)
    sendFrame(socket, Frame.exited, exit)
    await drained
    socket.end()
  })
  // Its owner has died before it could answer for the command.
  socket.on('close', () => running.get(pid!) === launched && void launched.end())
  // A process that has exited takes no more input, which its exit tells.
  return stdin?.on('error', () => {}) ?? null
}

function tagged({ tag, takesInput, ...request }: LaunchRequest): {
  launched: Launched
  stdin?: Writable | null
  outputs: [number, Readable][]
} {
  const spec = { ...request, owner: { groupStarted: () => {}, groupEnded: () => {} } }
  if (process.platform === 'linux') passOnTag(tag)
  try {
    if (!takesInput) {
      const { launched, streams } = launchWithOutput(spec)
      return { launched, outputs: streams.map((stream) => [Frame.output, stream]) }
    }
    const launched = launch(spec, 'pipe')
    const { stdin, stdout, stderr } = launched.child
    return {
      launched,
      stdin,
      outputs: [
        [Frame.output, stdout!],
        [Frame.errors, stderr!],
      ],
    }
  } finally {
    if (process.platform === 'linux') passOnTag(0)
  }
}
