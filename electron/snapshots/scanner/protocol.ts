import type { MessagePort, Worker } from 'node:worker_threads'
import type { BirpcOptions } from 'birpc'
import { type ErrorCode, PleachError } from '../../../shared/errors.ts'
import type { WatchLimits } from './watches.ts'

export interface ScannerSetup {
  readonly cookieFolder: string
  readonly watchLimits: WatchLimits
}

/** A scan takes as long as it takes. An error loses its class between threads, so its code travels beside it. */
export function channelOver(port: MessagePort | Worker): BirpcOptions<object, object> {
  return {
    post: (message: unknown) => port.postMessage(message),
    on: (listener) => void port.on('message', listener),
    serialize: (message: { e?: unknown }) =>
      message.e instanceof PleachError ? { ...message, code: message.e.code } : message,
    deserialize: (message: { e: Error; code?: ErrorCode }) =>
      message.code ? { ...message, e: new PleachError(message.code, message.e.message) } : message,
    timeout: -1,
  }
}
