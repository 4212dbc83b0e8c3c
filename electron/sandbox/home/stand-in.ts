import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { failedWith, isMissing, unless } from '../../system/error-codes.ts'
import { newId } from '../../system/ids.ts'

// Commands write the stand-in, also while Pleach does, so any name in it may turn into a link at any moment.

const asFolder = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW

const holds = new Set<{ readonly standIn: string }>()

/** Makes the stand-in, and keeps clean-up away from it until the answer is called. */
export function holdStandIn(standIn: string): () => void {
  mkdirSync(standIn, { recursive: true })
  chmodSync(standIn, 0o700)
  const hold = { standIn }
  holds.add(hold)
  return () => void holds.delete(hold)
}

export function isStandInHeld(standIn: string): boolean {
  return holds.values().some((hold) => hold.standIn === standIn)
}

/** Writes a file of the stand-in, or with null removes it. A sandbox that is running sees the old file or the new. */
export function put(standIn: string, path: string, content: string | null): void {
  inFolder(standIn, dirname(path), (folder) => {
    const file = join(folder, basename(path))
    const stats = lstatSync(file, { throwIfNoEntry: false })
    if (stats?.isDirectory() || (stats && content === null)) remove(file)
    if (content === null) return
    const draft = `${file}.${newId()}`
    writeFileSync(draft, content, { flag: 'wx' })
    renameSync(draft, file)
  })
}

/** Bubblewrap follows links as it makes a mount point, and fails on one of the wrong kind. This leaves it neither. */
export function clearMountPoint(standIn: string, path: string, kind: 'file' | 'folder'): void {
  if (kind === 'folder') return inFolder(standIn, path, () => {})
  inFolder(standIn, dirname(path), (folder) => {
    const file = join(folder, basename(path))
    if (lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) remove(file)
  })
}

/** Makes the folder, and gives `use` a name for it that no command can point elsewhere. */
function inFolder(standIn: string, path: string, use: (folder: string) => void): void {
  const open: number[] = []
  try {
    let folder = standIn
    for (const name of path.split('/').filter((part) => part !== '.')) {
      folder = join(folder, name)
      const stats = lstatSync(folder, { throwIfNoEntry: false })
      const isUsable = stats?.isDirectory() && (stats.mode & 0o700) === 0o700
      if (stats && !isUsable) remove(folder)
      if (!isUsable)
        unless(
          (error) => failedWith(error, 'EEXIST'),
          () => mkdirSync(folder),
        )
      open.push(openSync(folder, asFolder))
      // Node has no openat. On macOS, the profile keeps commands from replacing the folders that are written.
      if (process.platform === 'linux') folder = `/proc/self/fd/${open.at(-1)}`
    }
    use(folder)
  } finally {
    for (const descriptor of open) closeSync(descriptor)
  }
}

/** A folder is only moved aside, since deleting it would mean a walk through names that can change. */
function remove(path: string): void {
  unless(isMissing, () => (lstatSync(path).isDirectory() ? renameSync(path, `${path}.${newId()}`) : unlinkSync(path)))
}
