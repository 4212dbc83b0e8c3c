import type { Stats } from 'node:fs'
import { onWindows } from '../../system/windows.ts'
import { type PathChange, type PathState, sameState } from '../manifest.ts'

// How a path must be found, so that writing it overwrites nothing that came after the preview.

/** A folder gets these rights while it is written in. */
export const ownerAccess = 0o700

/** Whether what is there has to go first. On Windows a link may be a folder itself, which no rename replaces. */
export function changesShape({ before, after }: PathChange): boolean {
  if (onWindows && (before.kind === 'link' || after.kind === 'link')) return true
  return after.kind === 'absent' || (before.kind === 'folder') !== (after.kind === 'folder')
}

/** Whether the disk is as it was before the change, or as an interrupted attempt leaves it. */
export function isStartingPoint(change: PathChange, found: PathState): boolean {
  if (sameState(found, change.before)) return true
  if (found.kind === 'absent') return changesShape(change)
  const opened = (state: PathState): boolean =>
    state.kind === 'folder' && sameState(found, { kind: 'folder', mode: state.mode | ownerAccess })
  const justMade = found.kind === 'folder' && change.after.kind === 'folder' && change.before.kind !== 'folder'
  return opened(change.before) || opened(change.after) || justMade
}

export function areAlike(one: Stats | null, other: Stats | null): boolean {
  if (!one || !other) return one === other
  if (one.isDirectory()) return other.isDirectory()
  return one.ino === other.ino && one.size === other.size && one.mtimeMs === other.mtimeMs && one.mode === other.mode
}
