import { createBirpc, type BirpcOptions, type BirpcReturn } from 'birpc'
import { messageOf } from '../../shared/errors.ts'

/** One end of the channel between a process and its child, which carries plain JSON. */
export function connect<Remote extends object, Local extends object>(
  channel: NodeJS.EventEmitter & { send?(message: object, sent: () => void): unknown },
  local: Local,
  resolver?: BirpcOptions<Remote, Local>['resolver'],
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    // Sending fails only when the other end has died, which each side learns by other means.
    post: (message) => channel.send?.(message, () => {}),
    on: (listener) => void channel.on('message', listener),
    // JSON would turn an error into an empty object.
    serialize: (message) => (message.e ? { ...message, e: messageOf(message.e) } : message),
    deserialize: (message) => ('e' in message ? { ...message, e: new Error(message.e) } : message),
    // A person may take any time over an approval.
    timeout: -1,
    resolver,
  })
}
