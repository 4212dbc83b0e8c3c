import type { Stats } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { isMissing } from './error-codes.ts'

/** What is at `path` itself, never behind a link; null if nothing is. */
export async function statsOf(path: string | Buffer): Promise<Stats | null> {
  try {
    return await lstat(path)
  } catch (error) {
    if (isMissing(error)) return null
    throw error
  }
}
