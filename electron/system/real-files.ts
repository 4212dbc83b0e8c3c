import { closeSync, constants, openSync, readFileSync, readlinkSync } from 'node:fs'
import { basename, dirname } from 'node:path'

// A process in the sandbox can put a link in the place of a path that has just been checked, and Pleach runs outside.

/** macOS has a flag that refuses a link anywhere in a path. */
const noLinks = process.platform === 'darwin' ? 0x2000_0000 : (constants.O_NOFOLLOW ?? 0)

/** Gives `use` a name for a real path that keeps leading into the same folder. Only Linux has such names. */
export function pinned<Result>(path: string, use: (name: string) => Result): Result {
  if (process.platform !== 'linux') return use(path)
  const folder = openSync(dirname(path), constants.O_DIRECTORY)
  const name = `/proc/self/fd/${folder}`
  try {
    // A disk that ignores case may spell it otherwise.
    if (readlinkSync(name).toLowerCase() !== dirname(path).toLowerCase())
      throw new Error(`A link now leads to ${path}. Try again.`)
    return use(`${name}/${basename(path)}`)
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replaceAll(name, dirname(path))
    throw error
  } finally {
    closeSync(folder)
  }
}

/** Opens a real path, or fails if a link has since come into it. */
export function withReal<Result>(path: string, flags: number, use: (file: number) => Result): Result {
  const file = pinned(path, (name) => openSync(name, flags | noLinks))
  try {
    return use(file)
  } finally {
    closeSync(file)
  }
}

export function readReal(path: string): Buffer {
  return withReal(path, constants.O_RDONLY, (file) => readFileSync(file))
}
