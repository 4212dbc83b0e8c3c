import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  opendirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs'
import { isOutOfReach, unless } from '../system/error-codes.ts'
import { isDraftName, pathFromBytes } from './paths.ts'

// Files come and go while they are scanned. What is out of reach now is heard of again when it comes back.

export function statOf(path: string | Buffer): Stats | undefined {
  return unless(isOutOfReach, () => lstatSync(path, { throwIfNoEntry: false }))
}

export function canList(folder: string | Buffer): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK)
    return true
  } catch (error) {
    if (isOutOfReach(error)) return false
    throw error
  }
}

export function namesIn(folder: string | Buffer): string[] | undefined {
  return unless(isOutOfReach, () => {
    const decoded = readdirSync(folder)
    const exact = decoded.some((name) => name.includes('\uFFFD'))
      ? readdirSync(folder, { encoding: 'buffer' }).map(pathFromBytes)
      : decoded
    return exact.filter((name) => !isDraftName(name))
  })
}

/** For a folder that may be of any size. */
export function firstEntriesIn(folder: string | Buffer, count: number): { name: string; isFolder: boolean }[] {
  const entries: { name: string; isFolder: boolean }[] = []
  unless(isOutOfReach, () => {
    const directory = opendirSync(folder, { encoding: 'buffer' as BufferEncoding })
    try {
      for (let entry; entries.length < count && (entry = directory.readSync());)
        entries.push({ name: pathFromBytes(entry.name as unknown as Buffer), isFolder: entry.isDirectory() })
    } finally {
      directory.closeSync()
    }
  })
  return entries
}

/** Stays the same through a rename. An inode's number alone would not do, since a new file may get it at once. */
export function identityOf({ ino, birthtimeMs }: Pick<Stats, 'ino' | 'birthtimeMs'>): string {
  return `${ino} ${birthtimeMs}`
}

// What was a file a moment ago may be a link or a pipe by now.
const flag = (constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK) as unknown as string

/** A file's bytes, or a link's target. Undefined when it cannot be read, or is no longer what `stats` describes. */
export function contentOf(path: string | Buffer, stats: Stats): Buffer | undefined {
  return unless(
    (error) => isOutOfReach(error) || statOf(path)?.mode !== stats.mode,
    () => (stats.isSymbolicLink() ? readlinkSync(path, { encoding: 'buffer' }) : readFileSync(path, { flag })),
  )
}

/** One read from the start of a file. Answers with the number of bytes, or as `contentOf` does. */
export function readInto(path: string | Buffer, stats: Stats, buffer: Buffer): number | undefined {
  return unless(
    (error) => isOutOfReach(error) || statOf(path)?.mode !== stats.mode,
    () => {
      const file = openSync(path, flag)
      try {
        return readSync(file, buffer, 0, buffer.length, null)
      } finally {
        closeSync(file)
      }
    },
  )
}

/** Empty for a file that cannot be read, which is how git takes a file of ignore patterns. */
export function textOf(path: string | Buffer): string {
  const bytes = statOf(path)?.isDirectory() ? undefined : unless(isOutOfReach, () => readFileSync(path))
  return bytes ? pathFromBytes(bytes) : ''
}
