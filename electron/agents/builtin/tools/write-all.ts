import { constants, fchmodSync, fstatSync, lstatSync, mkdirSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { attempt, compact } from 'es-toolkit'
import { messageOf } from '../../../../shared/errors.ts'
import { makeLink } from '../../../system/links.ts'
import { pinned, readReal, withReal } from '../../../system/real-files.ts'

export type Entry =
  /** A mode of null leaves a new file's to the umask. */
  | { readonly type: 'file'; readonly bytes: Buffer; readonly mode: number | null }
  | { readonly type: 'link'; readonly target: string }

export interface FileChange {
  readonly path: string
  readonly before: Entry | null
  readonly after: Entry | null
}

/** Makes every change, or takes back those it made. Synchronous, so that a stop cannot come between two files. */
export function writeAll(changes: readonly FileChange[]): void {
  const undo: (() => void)[] = []
  // Deletions go last, so that a moved file's bytes are on disk at every moment.
  for (const { path, before, after } of changes.toSorted((a, b) => Number(!a.after) - Number(!b.after))) {
    try {
      if (after) makeFolder(dirname(path), undo)
      undo.push(() => put(path, before))
      put(path, after)
    } catch (error) {
      const stuck = compact(undo.toReversed().map((step) => attempt(step)[0])).map(messageOf)
      const state = stuck.length > 0 ? `Tell the user to revert this turn: ${stuck.join('; ')}` : 'No file was changed'
      throw new Error(`Cannot write ${path}: ${messageOf(error)}. ${state}.`, { cause: error })
    }
  }
}

/** Writes in place, not by renaming, which would drop the file's owner, extended attributes and hard links. */
function put(path: string, entry: Entry | null): void {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  const inPlace = entry?.type === 'file' && stats?.isFile() === true
  if (stats && !inPlace) pinned(path, unlinkSync)
  if (entry === null) return
  if (entry.type === 'link') return pinned(path, (name) => makeLink(entry.target, name))
  const { bytes, mode } = entry
  const isSame = inPlace && readReal(path).equals(bytes)
  withReal(path, isSame ? constants.O_RDONLY : constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC, (file) => {
    if (!isSame) writeFileSync(file, bytes)
    if (mode !== null && (fstatSync(file).mode & 0o7777) !== mode) fchmodSync(file, mode)
  })
}

function makeFolder(folder: string, undo: (() => void)[]): void {
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return
  makeFolder(dirname(folder), undo)
  pinned(folder, mkdirSync)
  undo.push(() => pinned(folder, rmdirSync))
}
