import { realpathSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { failedWith, isOutOfReach, unless } from './error-codes.ts'

/** The one spelling of a path: absolute, through no link, and in the disk's own case. It need not exist. */
export async function canonical(path: string): Promise<string> {
  const absolute = resolve(path)
  try {
    return await realpath(absolute)
  } catch (error) {
    if (!failedWith(error, 'ENOENT', 'ENOTDIR')) throw error
    const parent = dirname(absolute)
    return parent === absolute ? absolute : join(await canonical(parent), basename(absolute))
  }
}

/** The real path of what is within reach, and otherwise the path as it is given. */
export function realOrSame(path: string): string {
  return unless(isOutOfReach, () => realpathSync.native(path)) ?? path
}

/** Whether `path` is `folder` or lies in it. Both are canonical. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}
