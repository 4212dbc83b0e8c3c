import { readFileSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { type BirpcReturn, createBirpc } from 'birpc'
import { spawner, type Spawner } from '../git/spawner/client.ts'
import { usualVariablesNow } from '../git/usual-variables.ts'
import { entryPoint } from '../system/entry-points.ts'
import { isOutOfReach, unless } from '../system/error-codes.ts'
import { Lull } from './lull.ts'
import type { ScannerCalls } from './scanner/main.ts'
import { channelOver, type ScannerSetup } from './scanner/protocol.ts'
import type { WatchLimits } from './scanner/watches.ts'

type Calls = BirpcReturn<ScannerCalls, Spawner>

const forGit: Spawner = { run: (call) => spawner().run(call), stop: (id) => spawner().stop(id) }

export function systemWatchLimits(): WatchLimits {
  const none = { folders: 0, burst: 0 }
  if (process.env.PLEACH_WATCH === 'off') return none
  // FSEvents holds each event back for a tenth of a second, the cookie too.
  if (process.platform === 'darwin') return { folders: Infinity, burst: 200, treeFromFiles: 5000 }
  // Windows keeps the order, and reports its overflows.
  if (process.platform === 'win32') return { folders: Infinity, burst: Infinity, treeFromFiles: 300 }
  if (process.platform !== 'linux') return none
  // Half of the user's watches are left to other programs.
  const limit = (name: string): number =>
    Number(unless(isOutOfReach, () => readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8')) ?? 0)
  return { folders: Math.floor(limit('max_user_watches') / 2), burst: Math.ceil(limit('max_queued_events') / 4) }
}

/** The host's side of the thread that watches, walks and hashes. It starts on demand, also after it has died. */
export class ScannerThread {
  /** Between the snapshots of all workspaces. */
  readonly lull = new Lull()
  readonly #setup: ScannerSetup
  #running: { readonly worker: Worker; readonly calls: Calls } | undefined

  constructor(setup: ScannerSetup) {
    this.#setup = setup
  }

  get calls(): Calls {
    return (this.#running ??= this.#start()).calls
  }

  async close(): Promise<void> {
    await this.#running?.worker.terminate()
  }

  #start(): { worker: Worker; calls: Calls } {
    // A walk makes much short-lived garbage, for which V8 would otherwise reserve far more.
    const resourceLimits = { maxYoungGenerationSizeMb: 24 }
    const worker = new Worker(entryPoint('scanner'), {
      workerData: this.#setup,
      env: usualVariablesNow(),
      resourceLimits,
    })
    const calls = createBirpc<ScannerCalls, Spawner>(forGit, channelOver(worker))
    let cause = new Error('the scanner was stopped')
    worker.on('error', (error: Error) => (cause = error))
    worker.on('exit', () => {
      this.#running = undefined
      calls.$close(cause)
    })
    return { worker, calls }
  }
}
