import type { Uncovered } from '../../../shared/files.ts'
import { identityOf } from '../disk.ts'
import { childOf } from '../paths.ts'
import { encodeFolder, type FolderEntry } from '../store/folder-format.ts'
import type { Batch } from './batch.ts'
import { Budget } from './budget.ts'
import { type Entry, Folder, isLeaf, type Leaf } from './entries.ts'
import type { Watches } from './watches.ts'

/** A captured file or folder that was deleted, replaced or moved. */
export interface Departure {
  readonly path: string
  readonly identity: string
}

/** The names to look at again, by folder. */
export type Marks = [Folder, ReadonlySet<string>][]

/** What is no longer captured may well be there still. */
function hasLeft(old: Entry, entry: Entry | undefined): boolean {
  if (old.kind === 'uncaptured' || entry?.kind === 'uncaptured') return false
  return !entry || identityOf(old) !== identityOf(entry)
}

function isEncodedAlike(one: FolderEntry, other: FolderEntry): boolean {
  return (['kind', 'id', 'mode', 'ignored', 'sharedInode'] as const).every((key) => one[key] === other[key])
}

/** What a workspace held when it was last looked at, and where to look next. */
export class Inventory {
  readonly top = new Folder(null, '')
  /** The folders that hold a `.git`. */
  readonly repositories = new Set<Folder>()
  /** The paths that are not captured, and that nothing can make again. */
  readonly irreplaceable = new Set<string>()
  readonly budget = new Budget()
  readonly files = { ignored: 0, others: 0 }
  /** How many files were read since the stat cache was written. */
  reads = 0
  /** While a verifying walk runs: the paths that were marked since it began, and whether by a watch. */
  heard: Map<string, boolean> | null = null
  readonly #watches: Watches
  readonly #uncovered = new Map<string, string>()
  readonly #departed: Departure[] = []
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

  /** For a workspace that is not watched, in which each folder is marked although nothing is known of it. */
  unmarkFolders(): void {
    for (const [folder, names] of this.#marks) {
      for (const name of names) if (folder.entries.get(name)?.kind === 'folder') names.delete(name)
      if (names.size === 0) this.#marks.delete(folder)
    }
  }

  /** Outer folders come first, since they decide whether the inner ones still exist. */
  takeMarks(): Marks {
    const marks = [...this.#marks].sort(([one], [other]) => one.path.length - other.path.length)
    this.#marks = new Map()
    return marks
  }

  /** Records what `name` is now. Unless `quiet`, a change to what is not captured is reported. */
  set(folder: Folder, name: string, entry: Entry | undefined, quiet: boolean): void {
    const old = folder.entries.get(name)
    if (old === entry) return
    const path = childOf(folder.path, name)
    if (old) this.#forget(path, old, { wasDeleted: !quiet && !entry, hasLeft: !quiet && hasLeft(old, entry) })
    if (entry) folder.entries.set(name, entry)
    else folder.entries.delete(name)
    if (entry?.kind === 'uncaptured' && !entry.expendable) this.irreplaceable.add(path)
    if (isLeaf(entry)) this.files[entry.ignored ? 'ignored' : 'others']++
    if (!old || !entry || !isEncodedAlike(old, entry)) folder.invalidate()
    if (quiet) return
    const listed = folder.leftOut?.listedAs ?? path
    if (entry?.kind === 'uncaptured') {
      if (old?.kind !== 'uncaptured' || old.stamp !== entry.stamp) this.report(listed, entry.reason)
    } else if (old?.kind === 'uncaptured') {
      // What a tool is about to write in an ignored folder comes into view unchanged.
      if (!old.ignored || !entry || (entry.kind === 'folder' && !entry.leftOut)) this.report(listed, old.reason)
    }
  }

  report(path: string, reason: string): void {
    this.#uncovered.set(path, reason)
  }

  takeUncovered(): Uncovered[] {
    const uncovered = Array.from(this.#uncovered, ([path, reason]) => ({ path, reason }))
    this.#uncovered.clear()
    return uncovered
  }

  takeDeparted(): Departure[] {
    return this.#departed.splice(0)
  }

  /** Notes that a captured file or folder is no longer at `path`. */
  depart(path: string, entry: Leaf | Folder): void {
    this.#departed.push({ path, identity: identityOf(entry) })
  }

  /** Encodes the folders in which something has changed, and answers the top one's tree. */
  seal(batch: Batch, folder: Folder = this.top): string {
    if (folder.id !== '') return folder.id
    for (const entry of folder.entries.values()) if (entry.kind === 'folder') this.seal(batch, entry)
    const tree = encodeFolder(folder.entries)
    if (!batch.packs.has(tree.id)) batch.add(tree)
    return (folder.id = tree.id)
  }

  close(): void {
    this.#forget('', this.top, { wasDeleted: false, hasLeft: false })
  }

  #forget(path: string, entry: Entry, how: { wasDeleted: boolean; hasLeft: boolean }): void {
    if (entry.kind === 'uncaptured') {
      this.irreplaceable.delete(path)
      for (const watcher of entry.watchers) this.#watches.remove(watcher)
      return
    }
    if (how.hasLeft && !(entry.kind === 'folder' && entry.leftOut)) this.depart(path, entry)
    if (entry.kind !== 'folder') {
      this.files[entry.ignored ? 'ignored' : 'others']--
      return
    }
    entry.gone = true
    this.repositories.delete(entry)
    this.#watches.remove(entry.watcher)
    for (const [name, inner] of entry.entries) {
      const innerPath = childOf(path, name)
      if (how.wasDeleted && inner.kind === 'uncaptured') this.report(entry.leftOut?.listedAs ?? innerPath, inner.reason)
      this.#forget(innerPath, inner, how)
    }
  }
}
