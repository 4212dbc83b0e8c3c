import { existsSync, readdirSync, statSync, type Stats } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { isMissing, isOutOfReach, unless } from './error-codes.ts'

/** What is at `path` itself, never behind a link; null if nothing is. */
export async function statsOf(path: string | Buffer): Promise<Stats | null> {
  try {
    return await lstat(path)
  } catch (error) {
    if (isMissing(error)) return null
    throw error
  }
}

/** What `path` leads to, through links; undefined if that is out of reach. */
export function statsBehind(path: string): Stats | undefined {
  return unless(isOutOfReach, () => statSync(path, { throwIfNoEntry: false }))
}

/** None, if it is no folder or is out of reach. */
export function namesInReach(folder: string): string[] {
  // Most that are asked about are missing, and an error costs far more than a look.
  return (existsSync(folder) && unless(isOutOfReach, () => readdirSync(folder))) || []
}
