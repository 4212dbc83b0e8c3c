import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client'
import type { Launched } from '../../processes/launch.ts'

export interface ServerProcess extends Pick<Launched, 'exited' | 'end'> {
  readonly stdin: Writable
  readonly stdout: Readable
  readonly stderr: Readable
}

const longestMessage = 64 * 1024 * 1024
/** For its last output to arrive, and for it to leave by itself. */
const lingerMs = 300

/** The SDK's own transport starts a process that nobody owns, and ends only that one. `ended` hears why it left unasked. */
export function stdioTransport(process: ServerProcess, ended: (how: string) => void): Transport {
  const { stdin, stdout, stderr, exited } = process
  const buffer = new ReadBuffer({ maxBufferSize: longestMessage })
  let isDismissed = false
  const close = (): Promise<void> => {
    isDismissed = true
    return process.end(() => {
      // One that runs in a container hears of the end only this way.
      stdin.end()
      return Promise.race([exited, sleep(lingerMs)])
    })
  }
  const take = (): void => {
    for (;;) {
      try {
        const message = buffer.readMessage()
        if (!message) return
        transport.onmessage?.(message)
      } catch (cause) {
        transport.onerror?.(new Error('It printed a line that is no message.', { cause }))
      }
    }
  }
  const transport: Transport = {
    async start() {
      stdout.on('data', (bytes: Buffer) => {
        try {
          buffer.append(bytes)
        } catch {
          ended(`sent a message of over ${longestMessage / 1024 / 1024} MB`)
          transport.onclose?.()
        }
        take()
      })
      const drained = Promise.all([stdout, stderr].map((stream) => new Promise((end) => stream.once('close', end))))
      void exited.then(async ({ how }) => {
        await Promise.race([drained, sleep(lingerMs)])
        if (!isDismissed) ended(how)
        transport.onclose?.()
      })
    },
    async send(message) {
      if (stdin.writable) stdin.write(serializeMessage(message))
    },
    close,
  }
  return transport
}
