import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import type { Lull } from './lull.ts'
import { ScannerThread, systemWatchLimits } from './scanner-thread.ts'
import type { WatchLimits } from './scanner/watches.ts'
import { Store } from './store.ts'
import { Tracker, type TrackerContext } from './tracker.ts'

/** The host's stores, one for each project, and its trackers, one for each workspace. */
export class Snapshots {
  readonly #ctx: TrackerContext
  readonly #scanner: ScannerThread
  readonly #stores = new Map<string, Promise<Store>>()
  readonly #trackers = new Map<string, Tracker>()

  constructor(ctx: TrackerContext, watchLimits: WatchLimits = systemWatchLimits()) {
    this.#ctx = ctx
    this.#scanner = new ScannerThread({ cookieFolder: join(ctx.home.root, 'watch'), watchLimits })
  }

  /** A pause in the snapshots of all workspaces. */
  get lull(): Lull {
    return this.#scanner.lull
  }

  async store(projectId: string): Promise<Store> {
    const opening = this.#stores.get(projectId) ?? Store.open(this.#ctx.home.store(projectId))
    this.#stores.set(projectId, opening)
    const store = await opening.catch((error: unknown) => {
      this.#stores.delete(projectId)
      throw error
    })
    await store.noticeLosses()
    return store
  }

  /** The first call for a folder, and the first after it was moved, starts a scan. */
  async tracker({ projectId, directory }: { projectId: string; directory: string }): Promise<Tracker> {
    if (directory === homedir() || directory === dirname(directory)) {
      throw new PleachError('RefusedError', `Cannot back up ${directory}: it holds too much. Open a project's folder.`)
    }
    const store = await this.store(projectId)
    const known = this.#trackers.get(directory)
    const tracker = known?.store === store ? known : new Tracker(this.#ctx, this.#scanner, store, directory)
    this.#trackers.set(directory, tracker)
    tracker.scanAhead()
    if (tracker !== known) await known?.close()
    return tracker
  }

  /** Call it after renaming a tracked folder, so that its files need not be read again. */
  async moved(from: string, to: string): Promise<void> {
    const tracker = this.#trackers.get(from)
    if (!tracker) return
    const replaced = this.#trackers.get(to)
    this.#trackers.delete(from)
    this.#trackers.set(to, tracker)
    tracker.root = to
    await replaced?.close()
  }

  async release(directory: string): Promise<void> {
    const tracker = this.#trackers.get(directory)
    this.#trackers.delete(directory)
    await tracker?.close()
  }

  async close(): Promise<void> {
    const trackers = [...this.#trackers.values()]
    this.#trackers.clear()
    await Promise.all(trackers.map((tracker) => tracker.close({ reopened: true })))
    await this.#scanner.close()
    await Promise.all(Array.from(this.#stores.values(), async (store) => (await store).close()))
  }
}
