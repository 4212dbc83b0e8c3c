import { constants, copyFileSync } from 'node:fs'

// Node cannot clone on macOS.
const library = process.platform === 'darwin' ? (await import('koffi')).default.load('libSystem.dylib') : null
const cloneOnMac = library?.func('int clonefile(const char *, const char *, int)')

/** Makes a file that shares its blocks with another until either is written. False where the disk cannot. */
export function clone(from: string | Buffer, to: string | Buffer): boolean {
  if (cloneOnMac) return cloneOnMac(String(from), String(to), 0) === 0
  try {
    copyFileSync(from, to, constants.COPYFILE_FICLONE_FORCE | constants.COPYFILE_EXCL)
    return true
  } catch {
    // A failure with another cause comes again in the plain copy.
    return false
  }
}
