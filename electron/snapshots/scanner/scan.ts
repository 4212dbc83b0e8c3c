import { relative, sep } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Uncovered } from '../../../shared/files.ts'
import type { SnapshotId } from '../manifest.ts'
import { childOf, isDraftName, onDisk, parentOf } from '../paths.ts'
import type { GitObject } from '../store/objects.ts'
import { Batch } from './batch.ts'
import { namesIn, statOf } from '../disk.ts'
import type { Folder } from './entries.ts'
import { Included } from './included.ts'
import { Inventory, type Surfaced } from './inventory.ts'
import { type Pass, scanEntry, scanFolder, type ScanLimits } from './pass.ts'
import { isOutdated } from './repository.ts'
import { currentScope } from './scopes.ts'
import { findSuspects, type Suspect } from './suspects.ts'
import type { Watches } from './watches.ts'

export interface ScanPlace {
  readonly root: string
  readonly store: string
  readonly home: string
}

export interface Scanned {
  readonly snapshot: SnapshotId
  /** What the snapshot needs and the store may still lack. */
  readonly objects: readonly GitObject[]
  readonly uncovered: readonly Uncovered[]
  readonly surfaced: readonly Surfaced[]
}

/** Keeps one workspace's inventory up to date. Only `suspect` may run beside another call. */
export class Scan {
  #place: ScanPlace
  readonly #watches: Watches
  readonly #inventory: Inventory
  readonly #included: Included
  #passes = 0
  /** When any of this differs from the last pass, what the watches reported is not enough. */
  #premises = ''
  #suspects: Suspect[] = []

  constructor(place: ScanPlace, watches: Watches) {
    this.#place = place
    this.#watches = watches
    this.#inventory = new Inventory(watches)
    this.#included = new Included(place.store, place.root)
  }

  snapshot(limits: ScanLimits, include: readonly string[]): Promise<Scanned> {
    return this.#sealAfter(async (batch) => {
      await this.#refresh(batch, limits)
      const added = include.filter((path) => !this.#included.has(path) && this.#markIfLeftOut(path))
      if (added.length === 0) return
      for (const path of added) this.#included.add(path)
      await this.#included.save(this.#place.root)
      await this.#refresh(batch, limits)
    })
  }

  /** Walks everything, and answers whether the watches may have missed a change. */
  async suspect(): Promise<boolean> {
    this.#inventory.heard = new Map()
    this.#suspects = await findSuspects(this.#place.root, this.#inventory.top)
    if (this.#suspects.length === 0) this.#inventory.heard = null
    return this.#suspects.length > 0
  }

  /** Looks again at the suspects of which no watch has spoken, and at nothing else. */
  snapshotSuspects(limits: ScanLimits): Promise<Scanned> {
    return this.#sealAfter(async (batch) => {
      const { heard } = this.#inventory
      const pass = this.#newPass(batch, limits)
      for (const { folder, name } of this.#suspects.splice(0)) {
        if (!heard?.has(childOf(folder.path, name))) await this.#revisit(pass, folder, new Set([name]))
      }
    })
  }

  /** Ends a verification, and answers with the paths of which a watch has spoken since it began. */
  async takeHeard(): Promise<string[]> {
    await this.#watches.settle()
    const heard = [...(this.#inventory.heard ?? [])].flatMap(([path, byWatch]) => (byWatch ? path : []))
    this.#inventory.heard = null
    return heard
  }

  /** Watches follow a folder that is renamed, and its files keep their stats. */
  moveTo(root: string): void {
    this.#place = { ...this.#place, root }
  }

  close(): void {
    this.#inventory.close()
  }

  async #sealAfter(look: (batch: Batch) => Promise<void>): Promise<Scanned> {
    const batch = new Batch(this.#place.store)
    await this.#watches.settle()
    try {
      await look(batch)
      const snapshot = this.#inventory.seal(batch)
      const objects = await batch.finish()
      return { snapshot, objects, uncovered: this.#inventory.takeUncovered(), surfaced: this.#inventory.takeSurfaced() }
    } finally {
      // The host leaves the store's gate when it has the answer, so a failed scan must have stopped writing too.
      await batch.idle()
    }
  }

  #newPass(batch: Batch, limits: ScanLimits): Pass {
    const { root, store } = this.#place
    const home = relative(root, this.#place.home).replaceAll(sep, '/')
    const parts = { inventory: this.#inventory, included: this.#included, watches: this.#watches }
    return { ...parts, root, store, home, batch, limits, pass: ++this.#passes }
  }

  async #refresh(batch: Batch, limits: ScanLimits): Promise<void> {
    const pass = this.#newPass(batch, limits)
    const { top, repositories } = this.#inventory
    const premises = [this.#rootIdentity(), this.#watches.losses, limits.fileMegabytes, limits.workspaceFiles].join()
    const marks = this.#inventory.takeMarks()
    if (premises !== this.#premises || !top.watcher) await scanFolder(pass, top, this.#premises === '')
    this.#premises = premises
    for (const [folder, names] of marks) await this.#revisit(pass, folder, names)
    for (const folder of repositories) {
      const repository = folder.scope?.owner.repository
      if (repository && isOutdated(repository)) await this.#rescanIfRulesChanged(pass, folder)
      this.#reportIfUnreadable(folder)
    }
    // A folder that was taken away meanwhile must not pass for an empty one.
    this.#rootIdentity()
  }

  /** Only git knows which files in ignored folders are tracked. It is said every time, so that every turn hears it. */
  #reportIfUnreadable({ path, scope }: Folder): void {
    const failure = scope?.owner.ignoresFolders && scope.owner.repository?.failure
    if (!failure) return
    const reason = `Git cannot read it, so tracked files in ignored folders may have no backup: ${failure}`
    this.#inventory.report(childOf(path, '.git'), reason)
  }

  #rootIdentity(): string {
    const { root } = this.#place
    const stats = statOf(`${root}${sep}.`)
    if (stats?.isDirectory()) return `${stats.ino} ${stats.birthtimeMs} ${stats.mode}`
    throw new PleachError(
      'SnapshotError',
      `Cannot back up ${root}: the folder is gone or unreadable. Put it back first.`,
    )
  }

  async #revisit(pass: Pass, folder: Folder, names: ReadonlySet<string>): Promise<void> {
    if (folder.gone || folder.listedIn === pass.pass) return
    if ((names.has('.gitignore') || names.has('.git')) && (await this.#rescanIfRulesChanged(pass, folder))) return
    for (const name of names) {
      if (!isDraftName(name)) await scanEntry(pass, folder, name, { quiet: false, rejudge: false })
    }
  }

  async #rescanIfRulesChanged(pass: Pass, folder: Folder): Promise<boolean> {
    const names = new Set(namesIn(onDisk(pass.root, folder.path)))
    if ((await currentScope(pass, folder, names)) === folder.scope) return false
    await scanFolder(pass, folder, false)
    return true
  }

  /** Whether `path` is in an ignored folder, or would be if its folders were made. */
  #markIfLeftOut(path: string): boolean {
    const names = path.split('/')
    let folder = this.#inventory.top
    for (const name of names) {
      const entry = folder.entries.get(name)
      if (entry?.kind === 'folder') {
        folder = entry
        continue
      }
      const isHidden = entry?.kind === 'uncaptured' && entry.ignored
      if (isHidden) this.#inventory.mark(folder, name)
      if (isHidden || folder.selective || names.includes('.git')) return true
      return parentOf(path) !== folder.path && folder.scope?.rules.match(parentOf(path), true) === true
    }
    return false
  }
}
