import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { type BirpcReturn, createBirpc } from 'birpc'
import { channelOver } from '../../../snapshots/scanner/protocol.ts'
import { unlessAborted } from '../../../system/abort.ts'
import { entryPoint } from '../../../system/entry-points.ts'
import type { CopierCalls } from './main.ts'
import type { Copy, Mirroring, Overseer } from './mirror.ts'

const silentSeconds = 120
const leavingMs = 2000

type Calls = BirpcReturn<CopierCalls, Overseer>

/** The host's side of a thread that copies one folder at a time. It starts on demand, and ends with any failure. */
export class Copier {
  readonly #signal: AbortSignal
  #running: { readonly worker: Worker; readonly calls: Calls } | undefined
  #overseer: Partial<Overseer> = {}
  #silence: NodeJS.Timeout | undefined

  constructor(signal: AbortSignal) {
    this.#signal = signal
  }

  mirror(job: Mirroring, overseer: Overseer): Promise<boolean> {
    return this.#call(overseer, (calls) => calls.mirror(job))
  }

  isUntouched(copy: Copy): Promise<boolean> {
    return this.#call({}, (calls) => calls.isUntouched(copy))
  }

  /** A thread that hangs in a system call ends once that returns, and is not waited for. */
  async close(): Promise<void> {
    const { worker } = this.#running ?? {}
    this.#running = undefined
    if (worker) await Promise.race([worker.terminate(), sleep(leavingMs, null, { ref: false })])
  }

  async #call<Result>(overseer: Partial<Overseer>, call: (calls: Calls) => Promise<Result>): Promise<Result> {
    this.#signal.throwIfAborted()
    const { calls } = (this.#running ??= this.#start())
    this.#overseer = overseer
    const giveUp = (): void => calls.$close(new Error(`the disk did not answer for ${silentSeconds} seconds.`))
    this.#silence = setTimeout(giveUp, silentSeconds * 1000)
    try {
      return await unlessAborted(call(calls), this.#signal)
    } catch (error) {
      this.#overseer = {}
      await this.close()
      throw error
    } finally {
      clearTimeout(this.#silence)
      this.#silence = undefined
    }
  }

  #start(): { worker: Worker; calls: Calls } {
    const worker = new Worker(entryPoint('copier'))
    const overseer: Overseer = {
      reserve: async (files, bytes) => this.#overseer.reserve?.(files, bytes),
      alive: (done, total) => {
        this.#silence?.refresh()
        if (!this.#signal.aborted) this.#overseer.alive?.(done, total)
      },
    }
    const calls = createBirpc<CopierCalls, Overseer>(overseer, channelOver(worker))
    worker.on('error', (error: Error) => calls.$close(error))
    return { worker, calls }
  }
}
