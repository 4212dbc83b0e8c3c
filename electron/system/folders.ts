import { existsSync, statfsSync } from 'node:fs'
import { chmod, cp, lstat, mkdir, readdir, rename, rm } from 'node:fs/promises'
import { sep } from 'node:path'
import { failedWith, isForbidden, isOutOfReach } from './error-codes.ts'
import { waitingOutHolds } from './held-files.ts'
import { statsOf } from './stats.ts'

/** Paths are joined as bytes, since a file's name need not be UTF-8. */
export function below(folder: string | Buffer, name: string | Buffer): Buffer {
  return Buffer.concat([folder, sep, name].map((part) => Buffer.from(part)))
}

/** Renames, waiting out a file that another program holds. Across disks it copies, and then deletes. */
export async function move(from: string | Buffer, to: string | Buffer): Promise<void> {
  try {
    await waitingOutHolds(() => renameEvenIfReadOnly(from, to))
  } catch (error) {
    if (!failedWith(error, 'EXDEV')) throw error
    await copyThenDelete(String(from), String(to))
  }
}

async function renameEvenIfReadOnly(from: string | Buffer, to: string | Buffer): Promise<void> {
  try {
    await rename(from, to)
  } catch (error) {
    // A folder that changes parent must itself be writable.
    const stats = isForbidden(error) ? await lstat(from) : null
    if (!stats?.isDirectory() || stats.mode & 0o200) throw error
    await chmod(from, stats.mode | 0o200)
    await rename(from, to)
  }
}

async function copyThenDelete(from: string, to: string): Promise<void> {
  // Only a whole copy gets the name, so that a crash never leaves half of one to be taken for all.
  const partial = `${to}.pleach-partial`
  await deleteFolder(partial)
  await cp(from, partial, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    filter: async (path) => lstat(path).then((stats) => !stats.isSocket() && !stats.isFIFO()),
  })
  await rename(partial, to)
  await deleteFolder(from)
}

/** Moves what `from` holds into `to`, over whatever is in the way. Run again after a crash, it finishes the job. */
export async function moveContents(
  from: string | Buffer,
  to: string | Buffer,
  except: readonly string[] = [],
): Promise<void> {
  await mkdir(to, { recursive: true })
  for (const name of await readdir(from, 'buffer')) {
    if (except.includes(String(name))) continue
    const [source, target] = [below(from, name), below(to, name)]
    const inTheWay = await statsOf(target)
    if (inTheWay?.isDirectory() && (await lstat(source)).isDirectory()) {
      await moveContents(source, target)
    } else {
      if (inTheWay) await rm(target, { recursive: true })
      await move(source, target)
    }
  }
}

/** Deletes for good, without following links. Only for what is Pleach's own, or already copied. */
export async function deleteFolder(folder: string | Buffer): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 5 }
  try {
    await rm(folder, options)
  } catch (error) {
    if (!failedWith(error, 'EACCES', 'EPERM')) throw error
    await unlockFolders(folder)
    await rm(folder, options)
  }
}

// Package caches make their folders read-only. Files keep their modes: they may be hard links to the user's.
async function unlockFolders(folder: string | Buffer): Promise<void> {
  if (!(await statsOf(folder))?.isDirectory()) return
  await chmod(folder, 0o700)
  for (const name of await readdir(folder, 'buffer')) await unlockFolders(below(folder, name))
}

/** The size of the files in a folder that may be changing, without following links. */
export async function folderBytes(path: string | Buffer): Promise<number> {
  try {
    const stats = await lstat(path)
    if (!stats.isDirectory()) return stats.size
    let bytes = 0
    const names = await readdir(path, 'buffer')
    // A few at a time, so that other file work does not queue behind a whole tree.
    while (names.length > 0) {
      const sizes = await Promise.all(names.splice(0, 4).map((name) => folderBytes(below(path, name))))
      for (const size of sizes) bytes += size
    }
    return bytes
  } catch (error) {
    if (isOutOfReach(error)) return 0
    throw error
  }
}

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder)
  return bavail * bsize
}

export async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? (await readdir(folder)).sort() : []
}
