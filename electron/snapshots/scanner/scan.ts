import { sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PleachError } from '../../../shared/errors.ts'
import type { Uncovered } from '../../../shared/files.ts'
import type { Limits } from '../../../shared/settings.ts'
import { statOf } from '../disk.ts'
import type { SnapshotId } from '../manifest.ts'
import { childOf, parentOf } from '../paths.ts'
import type { GitObject } from '../store/objects.ts'
import { Batch } from './batch.ts'
import { Included } from './included.ts'
import { Inventory, type Surfaced } from './inventory.ts'
import { checkRepository, type Pass, revisit, scanFolder } from './pass.ts'
import { findSuspects, type Suspect } from './suspects.ts'
import type { Watches } from './watches.ts'

const slowestWriteMs = 500

export interface ScanRequest {
  /** It may differ from the last request's: watches follow a folder that is renamed, and its files keep their stats. */
  readonly root: string
  readonly store: string
  /** The path of Pleach's data folder from the root. */
  readonly home: string
  readonly limits: Pick<Limits, 'fileMegabytes' | 'workspaceFiles'>
}

export interface Scanned {
  readonly snapshot: SnapshotId
  /** What the snapshot needs and the store may still lack. */
  readonly objects: readonly GitObject[]
  readonly uncovered: readonly Uncovered[]
  readonly surfaced: readonly Surfaced[]
}

interface Verified {
  /** The files as the watches knew them. */
  readonly before: SnapshotId
  /** The paths of which a watch has spoken since the walk began. */
  readonly heard: ReadonlySet<string>
}

function rootIdentity(root: string): string {
  const stats = statOf(`${root}${sep}.`)
  if (stats?.isDirectory()) return `${stats.ino} ${stats.birthtimeMs} ${stats.mode}`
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
  #passes = 0

  constructor({ store, root }: ScanRequest, watches: Watches) {
    this.#watches = watches
    this.#inventory = new Inventory(watches)
    this.#included = new Included(store, root)
  }

  snapshot(request: ScanRequest, include: readonly string[]): Promise<Scanned> {
    return this.#sealAfter(request, async (newPass) => {
      await this.#refresh(newPass())
      const added = include.filter((path) => !this.#included.has(path) && this.#markIfLeftOut(path))
      if (added.length === 0) return
      for (const path of added) this.#included.add(path)
      await this.#included.save(request.root)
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
      await this.#watches.settle()
      for (const { folder, name } of this.#suspects.splice(0)) {
        if (!heard.has(childOf(folder.path, name))) await revisit(pass, folder, new Set([name]))
      }
    })
    // The user may have been saving a suspect as it was read, and a watch speaks only once that write has returned.
    if (before !== scanned.snapshot) await sleep(slowestWriteMs)
    await this.#watches.settle()
    this.#inventory.heard = null
    return { ...scanned, before, heard: new Set(heard.keys().filter((path) => heard.get(path))) }
  }

  close(): void {
    this.#inventory.close()
  }

  async #sealAfter(request: ScanRequest, look: (newPass: () => Pass) => Promise<void>): Promise<Scanned> {
    const [inventory, batch] = [this.#inventory, new Batch(request.store)]
    const parts = { ...request, inventory, batch, included: this.#included, watches: this.#watches }
    await this.#watches.settle()
    try {
      await look(() => ({ ...parts, number: ++this.#passes }))
      const snapshot = inventory.seal(batch)
      const objects = await batch.finish()
      return { snapshot, objects, uncovered: inventory.takeUncovered(), surfaced: inventory.takeSurfaced() }
    } finally {
      // The host leaves the store's gate when it has the answer, so a failed scan must have stopped writing too.
      await batch.idle()
    }
  }

  async #refresh(pass: Pass): Promise<void> {
    const { root, limits } = pass
    const { top, repositories } = this.#inventory
    const premises = [rootIdentity(root), this.#watches.losses, limits.fileMegabytes, limits.workspaceFiles].join()
    const marks = this.#inventory.takeMarks()
    if (premises !== this.#premises || !top.watcher) await scanFolder(pass, top, this.#premises === '')
    this.#premises = premises
    for (const [folder, names] of marks) await revisit(pass, folder, names)
    for (const folder of repositories) await checkRepository(pass, folder)
    // A folder that was taken away meanwhile must not pass for an empty one.
    rootIdentity(root)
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
