import { existsSync, statSync, writeFileSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { Uncovered } from '../../shared/files.ts'
import type { Settings } from '../../shared/settings.ts'
import type { Home } from '../system/home.ts'
import { newId } from '../system/ids.ts'
import { Locks } from '../system/locks.ts'
import { ownTurn } from '../system/own-turn.ts'
import { snapshotWith } from './apply.ts'
import type { PathChange, SnapshotId, Transition } from './manifest.ts'
import { ancestorsOf } from './paths.ts'
import type { ScannerThread } from './scanner-thread.ts'
import type { Departure } from './scanner/inventory.ts'
import type { Scanned, ScanRequest, Wanted } from './scanner/scan.ts'
import type { Store } from './store.ts'

export interface TrackerContext {
  readonly home: Home
  settings(): Settings
}

/** After a snapshot, the stat cache waits for this long without another. */
const rememberMs = 10_000

/** Takes the snapshots of one workspace. */
export class Tracker {
  root: string
  /** Ends with the scan that `scanAhead` began, well or not. */
  firstScan: Promise<unknown> = Promise.resolve()
  readonly store: Store
  readonly #ctx: TrackerContext
  readonly #scanner: ScannerThread
  readonly #key = newId()
  readonly #locks = new Locks()
  readonly #uncovered = new Map<string, Uncovered>()
  #departed: Departure[] = []
  #nextVerification: Promise<unknown> | null = null
  #isCatchUpQueued = false
  #awaitsVerification = false
  #scannedRoot = ''
  #closed = false
  #storeLosses = 0
  #remembering: NodeJS.Timeout | undefined

  constructor(ctx: TrackerContext, scanner: ScannerThread, store: Store, root: string) {
    this.#ctx = ctx
    this.#scanner = scanner
    this.store = store
    this.root = root
  }

  /** The files as they are now. Paths in `include` are captured from now on, even in a folder that is left out, and this once even over the size limit. */
  async snapshot(include: readonly string[] = [], writes?: Omit<Wanted, 'include'>): Promise<SnapshotId> {
    const wanted = { include, ...writes }
    const scan = (request: ScanRequest): Promise<Scanned> => this.#scanner.calls.snapshot(this.#key, request, wanted)
    const { snapshot } = await this.#scanner.lull.interrupt(this.#locks.run('scan', () => this.#record(scan)))
    clearTimeout(this.#remembering)
    this.#remembering = setTimeout(() => void this.#locks.run('scan', () => this.#remember()), rememberMs).unref()
    return snapshot
  }

  /** Begins the full scan that a new or a moved folder needs. Should it fail, the next snapshot reports the cause. */
  scanAhead(): void {
    if (this.#scannedRoot === this.root) return
    this.#scannedRoot = this.root
    this.firstScan = Promise.allSettled([this.snapshot()])
  }

  /** For folders that are about to go: hearing of each of their files would cost half as much as deleting it. */
  unwatch(folders: readonly string[]): Promise<void> {
    return this.#locks.run('scan', () => this.#scanner.calls.unwatch(this.#key, folders))
  }

  /** The paths that are not captured, and were seen to change by the snapshots since the last call. */
  takeUncovered(): Uncovered[] {
    const uncovered = [...this.#uncovered.values()]
    this.#uncovered.clear()
    return uncovered
  }

  /** The captured files and folders that have left their paths since the last call. */
  takeDeparted(): Departure[] {
    return this.#departed.splice(0)
  }

  /** The paths that had no backup at the last snapshot, and that nothing can make again. */
  async irreplaceable(): Promise<string[]> {
    const known = await this.#locks.run('scan', () => this.#scanner.calls.irreplaceable(this.#key))
    return known ?? this.snapshot().then(() => this.irreplaceable())
  }

  /** The time by the clock that stamps files, which lags behind the program's. */
  fileTime(): number {
    const clock = join(this.#ctx.home.root, 'clock')
    writeFileSync(clock, '')
    return statSync(clock).mtimeMs
  }

  /** A turn may have written what no snapshot has, so only its `verify` may find that. */
  expectVerification(): void {
    this.#awaitsVerification = true
  }

  /** Walks the whole workspace while snapshots go on. The transition holds only what the watches missed. */
  async verify(): Promise<Transition | null> {
    this.#awaitsVerification = false
    // A walk that has not begun serves this caller too; what it finds goes to the one who asked first.
    if (this.#nextVerification) return this.#nextVerification.then(() => null)
    const verification = this.#locks.run('verify', async () => {
      this.#nextVerification = null
      if (this.#closed || !(await this.#scanner.calls.suspect(this.#key, this.root))) return null
      return this.#locks.run('scan', () => this.#missed())
    })
    this.#nextVerification = verification
    return verification
  }

  /** The same walk, for what others wrote unheard. The next snapshots have what it finds, and nobody need wait for it. */
  async catchUp(leaving: AbortSignal): Promise<void> {
    if (this.#isCatchUpQueued) return
    this.#isCatchUpQueued = true
    await this.#scanner.lull.reached(leaving)
    return this.#locks.run('verify', async () => {
      this.#isCatchUpQueued = false
      if (this.#closed || leaving.aborted || !(await this.#scanner.calls.suspect(this.#key, this.root))) return
      // What it has found may be the work of a later turn, and that turn's walk must find it.
      if (!this.#nextVerification && !this.#awaitsVerification) await this.#locks.run('scan', () => this.#missed())
    })
  }

  /** Waits for the snapshots that were asked for; no more can be taken. One that is to be `reopened` keeps its stat cache. */
  close({ reopened = false } = {}): Promise<void> {
    return this.#locks.run('scan', async () => {
      if (reopened) await this.#remember()
      else await Promise.allSettled([this.#scanner.calls.discardCache(this.#key)])
      this.#closed = true
      await this.#forget()
    })
  }

  /** A failure costs only time at the next start, and a disk that takes no writes is reported by the next snapshot. */
  async #remember(): Promise<void> {
    if (!this.#closed) await Promise.allSettled([this.#scanner.calls.remember(this.#key)])
  }

  async #missed(): Promise<Transition | null> {
    if (this.#closed) return null
    const { before, heard, ...scanned } = await this.#record(async (request) => {
      const verified = await this.#scanner.calls.snapshotSuspects(this.#key, request)
      this.store.pins.add(verified.before)
      return verified
    })
    const after = scanned.snapshot
    // No watch hears of the whole workspace being moved away, which is no turn's doing.
    if (!existsSync(this.root)) return null
    const isHeard = ({ path }: PathChange): boolean => [path, ...ancestorsOf(path)].some((each) => heard.has(each))
    const changes = await this.store.diff(before, after)
    if (changes.every(isHeard)) return null
    return { before: await snapshotWith(this.store, before, changes.filter(isHeard)), after }
  }

  async #record<Result extends Scanned>(scan: (request: ScanRequest) => Promise<Result>): Promise<Result> {
    if (this.#closed)
      throw new PleachError('SnapshotError', `Cannot back up ${this.root}: it was closed. Open it again.`)
    try {
      await this.store.noticeLosses()
      return await this.store.gate.together(async () => {
        const { losses } = this.store
        if (losses !== this.#storeLosses) await this.#forget()
        this.#storeLosses = losses
        const home = relative(this.root, this.#ctx.home.root).replaceAll(sep, '/')
        const scanned = await scan({
          root: this.root,
          store: this.store.directory,
          home,
          limits: this.#ctx.settings().limits,
        })
        await ownTurn()
        const { snapshot, objects, uncovered, departed } = scanned
        for (const each of uncovered) this.#uncovered.set(each.path, each)
        this.#departed = this.#departed.concat(departed)
        await this.store.writeSnapshot(snapshot, objects)
        this.store.pins.latest.set(this, snapshot)
        return scanned
      })
    } catch (cause) {
      // The scanner takes for stored what may not be, so the next snapshot starts from nothing.
      await this.#forget()
      if (cause instanceof PleachError) throw cause
      const message = `Cannot back up ${this.root}: ${messageOf(cause)}. Check the disk, then try again.`
      throw new PleachError('SnapshotError', message, { cause })
    }
  }

  async #forget(): Promise<void> {
    await this.#scanner.calls.forget(this.#key)
    this.store.pins.latest.delete(this)
  }
}
