import type { Stats } from 'node:fs'
import type { Uncovered } from '../../../shared/files.ts'
import { childOf } from '../paths.ts'
import { encodeFolder } from '../store/folder-format.ts'
import type { Batch } from './batch.ts'
import { type Entry, Folder, identityOf, isLeaf } from './entries.ts'
import type { Watches } from './watches.ts'

/** A file or a folder that was moved out of an ignored folder, or is one under a new name. */
export interface Surfaced {
  readonly path: string
  readonly madeAt: number
}

/** What a workspace held when it was last looked at, and where to look next. */
export class Inventory {
  readonly top = new Folder(null, '')
  /** The folders that hold a `.git`. */
  readonly repositories = new Set<Folder>()
  files = 0
  /** While a verifying walk runs: the paths that were marked since it began, and whether by a watch. */
  heard: Map<string, boolean> | null = null
  readonly #watches: Watches
  readonly #uncovered = new Map<string, string>()
  readonly #arrivals = new Map<string, Surfaced>()
  readonly #wereHidden = new Set<string>()
  #marks = new Map<Folder, Set<string>>()

  constructor(watches: Watches) {
    this.#watches = watches
  }

  /** Has the next pass look at this entry again. */
  mark(folder: Folder, name: string, { byWatch } = { byWatch: false }): void {
    if (folder.gone) return
    this.#marks.set(folder, (this.#marks.get(folder) ?? new Set<string>()).add(name))
    const path = childOf(folder.path, name)
    this.heard?.set(path, byWatch || this.heard.get(path) === true)
  }

  /** Outer folders come first, since they decide whether the inner ones still exist. */
  takeMarks(): [Folder, Set<string>][] {
    const marks = [...this.#marks].sort(([one], [other]) => one.path.length - other.path.length)
    this.#marks = new Map()
    return marks
  }

  /** Records what `name` is now. Unless `quiet`, a change to what is not captured is reported. */
  set(folder: Folder, name: string, entry: Entry | undefined, quiet: boolean): void {
    const old = folder.entries.get(name)
    if (old === entry) return
    const path = childOf(folder.path, name)
    if (old) this.#forget(path, old, !quiet && !entry)
    if (entry) folder.entries.set(name, entry)
    else folder.entries.delete(name)
    if (isLeaf(entry)) this.files++
    const alike = old?.kind === entry?.kind && old?.mode === entry?.mode && old?.ignored === entry?.ignored
    if (!alike || old?.id !== entry?.id) folder.invalidate()
    if (quiet) return
    if (entry?.kind === 'uncaptured') {
      if (old?.kind !== 'uncaptured' || old.stamp !== entry.stamp) this.report(path, entry.reason)
    } else if (old?.kind === 'uncaptured' && !old.ignored) this.report(path, old.reason)
  }

  report(path: string, reason: string): void {
    this.#uncovered.set(path, reason)
  }

  takeUncovered(): Uncovered[] {
    const uncovered = Array.from(this.#uncovered, ([path, reason]) => ({ path, reason }))
    this.#uncovered.clear()
    return uncovered
  }

  /** Notes that something is captured where nothing was. */
  arrive(path: string, stats: Stats): void {
    // A hard link leaves the original in place, and without a time of birth nothing can be recognised.
    if ((stats.isFile() && stats.nlink > 1) || stats.birthtimeMs === 0) return
    this.#arrivals.set(identityOf(stats), { path, madeAt: stats.birthtimeMs })
  }

  takeSurfaced(): Surfaced[] {
    const surfaced = [...this.#wereHidden].flatMap((identity) => this.#arrivals.get(identity) ?? [])
    this.#arrivals.clear()
    this.#wereHidden.clear()
    return surfaced
  }

  /** Encodes the folders in which something has changed, and answers the top one's tree. */
  seal(batch: Batch, folder: Folder = this.top): string {
    if (folder.id !== '') return folder.id
    for (const entry of folder.entries.values()) if (entry.kind === 'folder') this.seal(batch, entry)
    const tree = encodeFolder(folder.entries)
    batch.add(tree)
    return (folder.id = tree.id)
  }

  close(): void {
    this.#forget('', this.top, false)
  }

  #forget(path: string, entry: Entry, wasDeleted: boolean): void {
    if (entry.kind === 'folder') {
      entry.gone = true
      this.repositories.delete(entry)
      this.#watches.remove(entry.watcher)
      for (const [name, inner] of entry.entries) this.#forget(childOf(path, name), inner, wasDeleted)
    } else if (entry.kind === 'uncaptured') {
      for (const watcher of entry.watchers) this.#watches.remove(watcher)
      for (const identity of entry.holds) this.#wereHidden.add(identity)
      if (wasDeleted) this.report(path, entry.reason)
    } else this.files--
  }
}
