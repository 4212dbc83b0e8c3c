import { lstatSync, readdirSync } from 'node:fs'
import { childOf, onDisk, pathFromBytes } from '../../../snapshots/paths.ts'
import { isMissing, unless } from '../../../system/error-codes.ts'

export interface Entry {
  /** Pipes, sockets and devices are `other`. They are never opened, since that could wait for ever. */
  readonly type: 'file' | 'folder' | 'link' | 'other'
  readonly size: number
  readonly mode: number
  readonly mtimeMs: number
  readonly ctimeMs: number
  /** Changes with every write. Size and modification time alone would not do: Yarn gives all versions the same time. */
  readonly stamp: string
}

/** By path, with each folder before what it holds. */
export type Listing = Map<string, Entry>

export function entryAt(path: string | Buffer): Entry | undefined {
  const stats = unless(isMissing, () => lstatSync(path))
  if (!stats) return undefined
  const { size, mode, mtimeMs, ctimeMs, ino } = stats
  const type = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other'
  return { type, size, mode, mtimeMs, ctimeMs, stamp: type === 'folder' ? type : `${ino} ${size} ${ctimeMs}` }
}

function namesIn(folder: string | Buffer): string[] {
  const names = unless(isMissing, () => readdirSync(folder)) ?? []
  return names.some((name) => name.includes('\uFFFD')) ? readdirSync(folder, 'buffer').map(pathFromBytes) : names
}

/** Follows no link. `onFolder` is its sign of life. */
export function list(root: string, leftOut: RegExp | undefined, onFolder: () => void): Listing {
  const listing: Listing = new Map()
  const folders = ['']
  for (const folder of folders) {
    onFolder()
    for (const name of namesIn(onDisk(root, folder))) {
      const path = childOf(folder, name)
      const entry = leftOut?.test(path) ? undefined : entryAt(onDisk(root, path))
      if (entry) listing.set(path, entry)
      if (entry?.type === 'folder') folders.push(path)
    }
  }
  return listing
}
