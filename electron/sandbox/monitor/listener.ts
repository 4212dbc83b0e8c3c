import { closeSync } from 'node:fs'
import { closeOnExec, ioctl, ioctlWithFlags, koffi, placeOf, plainCalls } from '../../system/linux.ts'

// The monitor's end of a filter, as seccomp_unotify(2) describes it.

/** A system call that waits for its answer. */
export interface Waiting {
  readonly id: bigint
  readonly thread: number
  readonly number: number
  readonly args: BigUint64Array
}

/** The same as the kernel has written it, in 32-bit words. It is good until the next is received. */
export type Notice = Int32Array<ArrayBuffer>
export const [threadAt, numberAt] = [2, 4]
export const argumentAt = (index: number): number => 8 + 2 * index

export interface Judge {
  /** Whether the call may proceed without `serve`. */
  passes?(notice: Notice): boolean
  serve(call: Waiting, notice: Notice): void
  /** No more calls are served until the event loop has had its turn. */
  pause?(): void
  /** No process has the filter any more. */
  end(): void
}

/** Let the kernel make the call, fail it or end it with `result`, or hand over a file that the monitor has opened. */
export type Answer = 'proceed' | { readonly result: number } | { readonly file: number; readonly closeOnExec: boolean }

const requests = { receive: 0xc050_2100, send: 0xc018_2101, addFile: 0x4018_2103, setFlags: 0x4008_2104 }
const [readable, hungUp] = [0x1, 0x10]
const hostChannel = 3
/** How long the event loop's timers may be kept waiting. */
const longestRunMs = 20
/** Beyond the kernel's next tick, since a nearer timer is costly to set. */
const linger = BigInt64Array.of(0n, 8_000_000n)

const received = new BigUint64Array(10)
const notice: Notice = new Int32Array(received.buffer)
const reply = new DataView(new ArrayBuffer(24))
const replyBytes = new Uint8Array(reply.buffer)
const proceed = new Int32Array(new ArrayBuffer(24)).fill(1, 5)
const [lingerPlace, noticePlace, proceedPlace] = [linger, notice, proceed].map(placeOf) as [number, number, number]
const plain = plainCalls()

export class Listener {
  static readonly #open = new Set<Listener>()
  readonly #fd: number
  readonly #poll: { close(): void }
  readonly #judge: Judge
  #closed = false

  constructor(fd: number, judge: Judge) {
    this.#fd = fd
    this.#judge = judge
    // From Linux 6.6 the two ends can wake each other on one processor, which is several times faster.
    ioctlWithFlags(fd, requests.setFlags, 1)
    this.#poll = koffi().node.poll(fd, { readable: true }, () => Listener.#serveAll())
    Listener.#open.add(this)
  }

  answer({ id }: Waiting, answer: Answer): void {
    replyBytes.fill(0)
    reply.setBigUint64(0, id, true)
    if (answer === 'proceed') reply.setUint32(20, 1, true)
    else if ('result' in answer) reply.setInt32(16, answer.result, true)
    else {
      const andAnswer = 2
      reply.setUint32(8, andAnswer, true)
      reply.setUint32(12, answer.file, true)
      reply.setUint32(20, answer.closeOnExec ? closeOnExec : 0, true)
      const result = ioctl(this.#fd, requests.addFile, replyBytes)
      closeSync(answer.file)
      if (result < 0) this.answer({ id } as Waiting, { result })
      return
    }
    // It fails only for a process that was killed as it waited.
    if (!this.#closed) ioctl(this.#fd, requests.send, replyBytes)
  }

  /** A program that writes once mostly writes again. Waiting here, not in the event loop, is what lets it wake us quickly. */
  static #serveAll(): void {
    const listeners = [...Listener.#open]
    try {
      Listener.#serveWhileBusy(listeners)
    } finally {
      for (const listener of listeners) listener.#judge.pause?.()
    }
  }

  static #serveWhileBusy(listeners: readonly Listener[]): void {
    const watched = Int32Array.from([...listeners.map((each) => each.#fd), hostChannel].flatMap((fd) => [fd, readable]))
    for (const until = performance.now() + longestRunMs; performance.now() < until;) {
      if (plain.ppoll(watched, watched.length / 2, lingerPlace, 0) <= 0) return
      for (let index = 0; index < listeners.length; index++) {
        const events = watched[2 * index + 1]! >> 16
        if (events & hungUp) return listeners[index]!.#close()
        if (events & readable) listeners[index]!.#receive()
      }
      if (watched[watched.length - 1]! >> 16) return
    }
  }

  #receive(): void {
    for (let at = 0; at < notice.length; at++) notice[at] = 0
    // It fails only for a process that was killed since the poll.
    if (plain.ioctl(this.#fd, requests.receive, noticePlace) < 0) return
    if (this.#judge.passes?.(notice)) {
      proceed[0] = notice[0]!
      proceed[1] = notice[1]!
      plain.ioctl(this.#fd, requests.send, proceedPlace)
    } else {
      const call = { id: received[0]!, thread: notice[threadAt]!, number: notice[numberAt]!, args: received.slice(4) }
      this.#judge.serve(call, notice)
    }
  }

  #close(): void {
    this.#closed = true
    Listener.#open.delete(this)
    this.#poll.close()
    closeSync(this.#fd)
    this.#judge.end()
  }
}
