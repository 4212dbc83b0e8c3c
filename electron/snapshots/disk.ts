import { constants, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs'
import { failedWith, isForbidden, isMissing } from '../system/error-codes.ts'
import { isDraftName, pathFromBytes } from './paths.ts'

export function isOutOfReach(error: unknown): boolean {
  return isMissing(error) || isForbidden(error) || failedWith(error, 'ENAMETOOLONG')
}

// Files come and go while they are scanned. What is out of reach now is heard of again when it comes back.
function unlessOutOfReach<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (isOutOfReach(error)) return undefined
    throw error
  }
}

export function statOf(path: string | Buffer): Stats | undefined {
  return unlessOutOfReach(() => lstatSync(path, { throwIfNoEntry: false }))
}

export function namesIn(folder: string | Buffer): string[] | undefined {
  return unlessOutOfReach(() => {
    const decoded = readdirSync(folder)
    const exact = decoded.some((name) => name.includes('\uFFFD'))
      ? readdirSync(folder, { encoding: 'buffer' }).map(pathFromBytes)
      : decoded
    return exact.filter((name) => !isDraftName(name))
  })
}

// What was a file a moment ago may be a link or a pipe by now.
const readFlags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK

/** A file's bytes, or a link's target. Undefined when it cannot be read, or is no longer what `stats` describes. */
export function contentOf(path: string | Buffer, stats: Stats): Buffer | undefined {
  try {
    return unlessOutOfReach(() =>
      stats.isSymbolicLink()
        ? readlinkSync(path, { encoding: 'buffer' })
        : readFileSync(path, { flag: readFlags as unknown as string }),
    )
  } catch (error) {
    if (statOf(path)?.mode !== stats.mode) return undefined
    throw error
  }
}

/** A file of ignore patterns; git takes one that it cannot read as empty. */
export function patternsIn(path: string | Buffer): string {
  const bytes = statOf(path)?.isDirectory() ? undefined : unlessOutOfReach(() => readFileSync(path))
  return bytes ? pathFromBytes(bytes) : ''
}
