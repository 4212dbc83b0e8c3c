import type { Stats } from 'node:fs'
import type { FolderEntry } from '../store/folder-format.ts'
import type { Scope } from './scopes.ts'
import type { Watch } from './watches.ts'

/** A file or a link, with the facts that show whether it has changed since it was hashed. */
export interface Leaf extends FolderEntry {
  readonly kind: 'file' | 'link'
  readonly ino: number
  readonly birthtimeMs: number
  readonly size: number
  readonly modified: number
  readonly changed: number
  /** It was hashed so soon after a write that another write could have the same times. */
  readonly recent: boolean
}

export interface Uncaptured extends FolderEntry {
  readonly kind: 'uncaptured'
  readonly reason: string
  /** Differs when what could be seen of it differs. */
  readonly stamp: string
  readonly watchers: readonly Watch[]
  /** A tool can make it again, so that losing it loses nothing. */
  readonly expendable?: boolean
}

export interface LeftOut {
  readonly reason: string
  /** The folder that is over the budget. It is listed in place of the many paths in it. */
  readonly listedAs?: string
  readonly expendable?: boolean
}

export class Folder implements FolderEntry {
  readonly kind = 'folder'
  readonly parent: Folder | null
  readonly path: string
  readonly entries = new Map<string, Entry>()
  /** Its tree; empty once something in it has changed. */
  id = ''
  mode = 0
  ignored = false
  ino = 0
  birthtimeMs = 0
  /** All in it is ignored, unless it is tracked. */
  matched = false
  /** Why only the tracked and the included paths in it are captured. */
  leftOut: LeftOut | null = null
  scope: Scope | undefined
  watcher: Watch | null = null
  listing: { readonly stamp: string; readonly names: readonly string[] } | null = null
  /** The last pass that listed it. */
  listedIn = 0
  gone = false

  constructor(parent: Folder | null, path: string) {
    this.parent = parent
    this.path = path
  }

  invalidate(): void {
    if (this.id === '') return
    this.id = ''
    this.parent?.invalidate()
  }
}

export type Entry = Leaf | Uncaptured | Folder

export function uncaptured(reason: string, ignored: boolean, stamp = ''): Uncaptured {
  return { kind: 'uncaptured', id: '', mode: 0, ignored, reason, stamp, watchers: [] }
}

export function stampOf(stats: Stats): string {
  return `${stats.size} ${stats.ctimeMs}`
}

export function modeIn(stats: Stats): number {
  return stats.isSymbolicLink() ? 0 : stats.mode & 0o7777
}

function sharedInodeOf(stats: Stats): number | undefined {
  return stats.isFile() && stats.nlink > 1 ? stats.ino : undefined
}

/** Whether a change after `time` could leave the same times. */
export function isRecent({ ctimeMs }: Stats, time: number): boolean {
  // The kernel stamps files from a clock that ticks every few milliseconds; some file systems keep only seconds.
  return ctimeMs > time - (ctimeMs % 1000 === 0 ? 2100 : 30)
}

export function newLeaf(stats: Stats, id: string, ignored: boolean, readAt: number): Leaf {
  return {
    kind: stats.isSymbolicLink() ? 'link' : 'file',
    id,
    mode: modeIn(stats),
    ignored,
    ino: stats.ino,
    birthtimeMs: stats.birthtimeMs,
    sharedInode: sharedInodeOf(stats),
    size: stats.size,
    modified: stats.mtimeMs,
    changed: stats.ctimeMs,
    recent: isRecent(stats, readAt),
  }
}

export function isLeaf(entry: Entry | undefined): entry is Leaf {
  return entry?.kind === 'file' || entry?.kind === 'link'
}

export function isUnchanged(leaf: Leaf, stats: Stats): boolean {
  return (
    !leaf.recent &&
    leaf.changed === stats.ctimeMs &&
    leaf.modified === stats.mtimeMs &&
    leaf.size === stats.size &&
    leaf.ino === stats.ino &&
    leaf.mode === modeIn(stats)
  )
}
