import type { Socket } from 'node:net'

// What passes between a launcher and the one who asked it for a command: a kind, a length and the bytes.

export const Frame = {
  launch: 0,
  input: 1,
  inputEnd: 2,
  started: 3,
  output: 4,
  errors: 5,
  exited: 6,
  refused: 7,
} as const

const headLength = 5
const longestFrame = 64 * 1024 * 1024

/** False when the socket would rather be given no more for now. */
export function sendFrame(socket: Socket, kind: number, content: unknown): boolean {
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content))
  const head = Buffer.alloc(headLength, kind)
  head.writeUInt32LE(bytes.length, 1)
  return socket.write(Buffer.concat([head, bytes]))
}

export function onFrames(socket: Socket, take: (kind: number, bytes: Buffer) => void): void {
  let pending: Buffer = Buffer.alloc(0)
  socket.on('data', (chunk: Buffer) => {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk
    while (pending.length >= headLength) {
      const end = headLength + pending.readUInt32LE(1)
      if (end > longestFrame) return void socket.destroy()
      if (pending.length < end) return
      const frame = pending
      pending = pending.subarray(end)
      take(frame[0]!, frame.subarray(headLength, end))
    }
  })
  // The other end has gone, which `close` tells.
  socket.on('error', () => {})
}
