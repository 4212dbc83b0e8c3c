import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { isWithin } from './paths.ts'

/** The top of the checkout around a folder. A home folder that is kept in git does not count. */
export function checkoutAround(folder: string): string | null {
  if (dirname(folder) === folder || isWithin(folder, homedir())) return null
  return existsSync(join(folder, '.git')) ? folder : checkoutAround(dirname(folder))
}
