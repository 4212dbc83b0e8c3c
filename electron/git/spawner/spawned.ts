import type { SendHandle } from 'node:child_process'
import { EventEmitter } from 'node:events'
import { Socket } from 'node:net'
import { Readable, Writable } from 'node:stream'
import type { Order, Report, Stream } from './protocol.ts'

export type Ending = { readonly status: number | null; readonly signal: string | null } | { readonly error: Error }

/** A child of the spawner, as the host sees it. It emits `message`, as a child of its own would. */
export class Spawned extends EventEmitter {
  /** Undefined if it could not start. */
  readonly pid: Promise<number | undefined>
  readonly ended: Promise<Ending>
  /** Once it has ended, and its outputs too. */
  readonly done: Promise<unknown>
  readonly stdin: Writable
  readonly stdout: Readable
  readonly stderr: Readable
  readonly #order: (order: Order, handle?: SendHandle, sent?: (error: Error | null) => void) => void
  readonly #started = Promise.withResolvers<number | undefined>()
  readonly #ended = Promise.withResolvers<Ending>()
  readonly #drained = { stdout: Promise.withResolvers<void>(), stderr: Promise.withResolvers<void>() }

  constructor(order: (order: Order, handle?: SendHandle, sent?: (error: Error | null) => void) => void) {
    super()
    this.#order = order
    this.pid = this.#started.promise
    this.ended = this.#ended.promise
    this.done = Promise.all([this.ended, this.#drained.stdout.promise, this.#drained.stderr.promise])
    this.stdin = new Writable({
      writev: (pieces, next) =>
        order({ input: Buffer.concat(pieces.map(({ chunk }) => chunk as Buffer)) }, undefined, () => next()),
      final: (next) => order({ input: null }, undefined, () => next()),
    })
    const output = (from: Stream): Readable =>
      new Readable({
        read: () => order({ more: from }),
        destroy(error, next) {
          if (!this.readableEnded) order({ drop: from })
          next(error)
        },
      })
    ;[this.stdout, this.stderr] = [output('stdout'), output('stderr')]
  }

  send(message: unknown, sent: (error: Error | null) => void, handle?: SendHandle): void {
    // Node would keep count of each server's sockets for as long as the spawner lives.
    if (handle instanceof Socket) Object.assign(handle, { server: null })
    this.#order({ message: JSON.stringify(message) }, handle, sent)
  }

  kill(signal: NodeJS.Signals): void {
    this.#order({ kill: signal })
  }

  disconnect(): void {
    this.#order({ disconnect: true })
  }

  take(report: Report, handle?: SendHandle): void {
    if ('message' in report) this.emit('message', JSON.parse(report.message), handle)
    else if ('pid' in report) this.#started.resolve(report.pid)
    else if ('status' in report) this.#end(report)
    else if ('failure' in report) this.#end({ error: Object.assign(new Error(report.failure), { code: report.code }) })
    else {
      this[report.from].push(report.bytes)
      if (!report.bytes) this.#drained[report.from].resolve()
    }
  }

  /** The spawner has died, and with it the way to this child. */
  lose(): void {
    for (const from of ['stdout', 'stderr'] as const) this.take({ from, bytes: null })
    this.#end({ status: null, signal: 'the end of the process that started it' })
  }

  #end(ending: Ending): void {
    this.#started.resolve(undefined)
    this.#ended.resolve(ending)
    this.stdin.destroy()
  }
}
