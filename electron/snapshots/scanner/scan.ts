import { rmSync } from 'node:fs'
import { sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { memoize } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import type { Uncovered } from '../../../shared/files.ts'
import type { Limits } from '../../../shared/settings.ts'
import { identityOf, statOf } from '../disk.ts'
import type { SnapshotId } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { childOf, onDisk, parentOf } from '../paths.ts'
import type { GitObject } from '../store/objects.ts'
import { currentStamps, SoundPacks } from '../store/sound-packs.ts'
import { Batch } from './batch.ts'
import { type Entry, type Folder, isLeaf } from './entries.ts'
import { Included } from './included.ts'
import { type Departure, Inventory, type Marks } from './inventory.ts'
import { namesOf } from './listing.ts'
import { checkRepository, type Pass, revisitAll, scanFolder, spendBudget } from './pass.ts'
import { saveStatCache, StatCache, statCacheFile } from './stat-cache.ts'
import { findSuspects, type Suspect } from './suspects.ts'
import type { Watches } from './watches.ts'

const slowestWriteMs = 500
/** Reading fewer files again takes less time than writing the stat cache. */
const readsWorthSaving = 100

/** The stamps of the packs that this thread, or a stat cache that it has loaded, found whole. */
const checkedPacks = new Set<string>()

export interface ScanRequest {
  /** It may differ from the last request's: watches follow a folder that is renamed, and its files keep their stats. */
  readonly root: string
  readonly store: string
  /** The path of Pleach's data folder from the root. */
  readonly home: string
  readonly limits: Pick<Limits, 'fileMegabytes' | 'workspaceFiles' | 'ignoredMegabytes' | 'ignoredFiles'>
}

export interface Wanted {
  readonly include: readonly string[]
  /** Files that were written, and may not have been heard of. */
  readonly written?: readonly string[]
  /** No other change is of interest, so a workspace that is not watched need not be walked. */
  readonly isAll?: boolean
}

export interface Scanned {
  readonly snapshot: SnapshotId
  /** What the snapshot needs and the store may still lack. */
  readonly objects: readonly GitObject[]
  readonly uncovered: readonly Uncovered[]
  readonly departed: readonly Departure[]
}

interface Verified {
  /** The files as the watches knew them. */
  readonly before: SnapshotId
  /** The paths of which a watch has spoken since the walk began. */
  readonly heard: ReadonlySet<string>
}

function rootIdentity(root: string): string {
  const stats = statOf(`${root}${sep}.`)
  if (stats?.isDirectory()) return `${identityOf(stats)} ${stats.mode}`
  throw new PleachError('SnapshotError', `Cannot back up ${root}: the folder is gone or unreadable. Put it back first.`)
}

/** Keeps one workspace's inventory up to date. Only `suspect` may run beside another call. */
export class Scan {
  readonly #watches: Watches
  readonly #inventory: Inventory
  readonly #included: Included
  /** When any of this differs from the last pass, what the watches reported is not enough. */
  #premises = ''
  #suspects: Suspect[] = []
  #wanted: ReadonlySet<string> = new Set()
  #passes = 0
  #cache: { readonly store: string; readonly file: string } | undefined

  constructor({ store, root }: ScanRequest, watches: Watches) {
    this.#watches = watches
    this.#inventory = new Inventory(watches)
    this.#included = new Included(store, root)
  }

  snapshot(request: ScanRequest, { include, written = [], isAll }: Wanted): Promise<Scanned> {
    this.#wanted = new Set(include)
    return this.#sealAfter(request, async (newPass) => {
      if (this.#watches.isLoose) for (const path of include) this.#markNamed(path)
      await this.#refresh(newPass(), { written: [...written, ...(isAll ? include : [])], isAll })
      const missing = include.filter((path) => this.#markIfMissing(path))
      const added = include.filter((path) => !this.#included.has(path) && this.#isLeftOut(path))
      if (missing.length + added.length === 0) return
      for (const path of added) this.#included.add(path)
      if (added.length > 0) await this.#included.save(request.root)
      await this.#refresh(newPass())
    })
  }

  /** Walks everything, and answers whether the watches may have missed a change. */
  async suspect(root: string): Promise<boolean> {
    this.#inventory.heard = new Map()
    this.#suspects = await findSuspects(root, this.#inventory.top)
    if (this.#suspects.length === 0) this.#inventory.heard = null
    return this.#suspects.length > 0
  }

  /** Ends a verification: takes a snapshot, and another after looking at the suspects of which no watch has spoken. */
  async snapshotSuspects(request: ScanRequest): Promise<Scanned & Verified> {
    const heard = this.#inventory.heard ?? new Map<string, boolean>()
    let before = ''
    const scanned = await this.#sealAfter(request, async (newPass) => {
      await this.#refresh(newPass())
      const pass = newPass()
      before = this.#inventory.seal(pass.batch)
      await this.#settle(request)
      const marks: Marks = []
      for (const { folder, name } of this.#suspects.splice(0)) {
        if (!heard.has(childOf(folder.path, name))) marks.push([folder, new Set([name])])
      }
      await revisitAll(pass, marks)
    })
    // The user may have been saving a suspect as it was read, and a watch speaks only once that write has returned.
    if (before !== scanned.snapshot) await sleep(slowestWriteMs)
    await this.#settle(request)
    this.#inventory.heard = null
    return { ...scanned, before, heard: new Set(heard.keys().filter((path) => heard.get(path))) }
  }

  /** Each of these folders is walked by the next pass, if it is still there, and watched again from then on. */
  unwatch(paths: readonly string[]): void {
    for (const { folder, name, entry } of paths.map((path) => this.#deepest(path))) {
      if (entry?.kind !== 'folder') continue
      this.#watches.remove(entry.watcher)
      entry.watcher = null
      this.#inventory.mark(folder, name, { byWatch: true })
    }
  }

  get irreplaceable(): string[] {
    return [...this.#inventory.irreplaceable].sort()
  }

  /** Writes the stat cache, if that is worth it. No other call may be under way. */
  remember(): void {
    if (!this.#cache || this.#inventory.reads < readsWorthSaving) return
    const { store, file } = this.#cache
    saveStatCache(store, file, this.#inventory.top, currentStamps(store, checkedPacks))
    this.#inventory.reads = 0
  }

  /** For a folder that will not be scanned again. */
  discardCache(): void {
    if (this.#cache) rmSync(this.#cache.file, { force: true })
  }

  close(): void {
    this.#inventory.close()
    this.#watches.close?.()
  }

  #settle({ root }: ScanRequest): Promise<void> {
    const { ignored, others } = this.#inventory.files
    return this.#watches.settle({ root, files: ignored + others })
  }

  async #sealAfter(request: ScanRequest, look: (newPass: () => Pass) => Promise<void>): Promise<Scanned> {
    const [inventory, batch] = [this.#inventory, new Batch(request.store, new SoundPacks(request.store, checkedPacks))]
    const cache = await this.#loadCache(request, batch)
    const parts = {
      ...request,
      inventory,
      batch,
      cache,
      included: this.#included,
      wanted: this.#wanted,
      watches: this.#watches,
    }
    await this.#settle(request)
    try {
      await look(() => ({ ...parts, number: ++this.#passes }))
      const snapshot = inventory.seal(batch)
      const objects = await batch.finish()
      return { snapshot, objects, uncovered: inventory.takeUncovered(), departed: inventory.takeDeparted() }
    } finally {
      // The host leaves the store's gate when it has the answer, so a failed scan must have stopped writing too.
      await batch.idle()
    }
  }

  async #loadCache({ root, store }: ScanRequest, { packs }: Batch): Promise<StatCache | null> {
    if (this.#cache) return null
    this.#cache = { store, file: statCacheFile(store, rootIdentity(root)) }
    const cache = StatCache.load(this.#cache.file)
    for (const stamp of cache?.packs ?? []) checkedPacks.add(stamp)
    if (cache) await packs.expect(cache.files, cache.bytes)
    return cache
  }

  async #refresh(pass: Pass, { written = [], isAll }: Omit<Wanted, 'include'> = {}): Promise<void> {
    const { root, limits } = pass
    const { top, repositories } = this.#inventory
    const sizes = [limits.fileMegabytes, limits.workspaceFiles, limits.ignoredMegabytes, limits.ignoredFiles]
    const premises = [rootIdentity(root), this.#watches.losses, ...sizes].join()
    const isUnwatched = !top.watcher
    const skipsWalk = isAll && isUnwatched && premises === this.#premises
    if (skipsWalk) this.#inventory.unmarkFolders()
    const listed = memoize((folder: Folder) => new Set(namesOf(folder, onDisk(root, folder.path))))
    for (const path of written) {
      const { folder, name, entry } = this.#deepest(path)
      if (shouldMakeWay()) await makeWay()
      // A watch hears of all but a write to a file that is known. A disk may know a name by another spelling.
      if (skipsWalk ? entry || listed(folder).has(name) : isLeaf(entry)) this.#inventory.mark(folder, name)
    }
    const marks = this.#inventory.takeMarks()
    if (premises !== this.#premises || (isUnwatched && !skipsWalk)) await scanFolder(pass, top, this.#premises === '')
    this.#premises = premises
    await revisitAll(pass, marks)
    for (const folder of repositories) await checkRepository(pass, folder)
    await spendBudget(pass)
    // A folder that was taken away meanwhile must not pass for an empty one.
    rootIdentity(root)
  }

  /** The last folder on the way to `path` that is captured, and the next name. */
  #deepest(path: string): { folder: Folder; name: string; entry: Entry | undefined } {
    const names = path.split('/')
    for (let folder = this.#inventory.top; ;) {
      const name = names.shift() ?? ''
      const entry = folder.entries.get(name)
      if (entry?.kind !== 'folder' || names.length === 0) return { folder, name, entry }
      folder = entry
    }
  }

  /** The backup of a file that a tool is about to write must not depend on an event being in time. */
  #markNamed(path: string): void {
    const { folder, name, entry } = this.#deepest(path)
    if (entry?.kind !== 'folder') this.#inventory.mark(folder, name)
  }

  #markIfMissing(path: string): boolean {
    const { folder, name, entry } = this.#deepest(path)
    if (entry?.kind === 'uncaptured') this.#inventory.mark(folder, name)
    return entry?.kind === 'uncaptured'
  }

  /** Whether `path` is in a folder that is left out, or might be if its folders were made. */
  #isLeftOut(path: string): boolean {
    const { folder, entry } = this.#deepest(path)
    if (entry?.kind === 'folder') return false
    if ((entry?.kind === 'uncaptured' && entry.ignored) || folder.leftOut || path.split('/').includes('.git'))
      return true
    return parentOf(path) !== folder.path && folder.scope?.rules.match(parentOf(path), true) === true
  }
}
