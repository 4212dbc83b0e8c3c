import { symlinkSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import { failedWith } from './error-codes.ts'
import { statsBehind } from './stats.ts'
import { onWindows } from './windows.ts'

type Place = string | Buffer

export interface LinkOptions {
  /** Where the link is going to be, if it is made in another place first. */
  readonly finalPlace?: Place
  /** Tells of a target that is not there yet. */
  readonly willBeFolder?: (path: string) => boolean
}

export class LinkRefusedError extends Error {
  constructor(cause: unknown) {
    super('Windows lets only an administrator make this link. Turn on Developer Mode in its Settings.', { cause })
  }
}

/**
 * Windows has three kinds of link, and only a junction needs no privilege. That leads to a folder by its absolute path,
 * so for a relative target it is the last resort.
 */
export function makeLink(target: Place, place: Place, { finalPlace = place, willBeFolder }: LinkOptions = {}): void {
  if (!onWindows) return symlinkSync(target, place)
  const text = String(target)
  const whole = resolve(dirname(String(finalPlace)), text)
  const isFolder = willBeFolder?.(whole) || (statsBehind(whole)?.isDirectory() ?? isAbsolute(text))
  const canJoin = isFolder && /^[a-z]:/i.test(whole)
  if (canJoin && isAbsolute(text)) return symlinkSync(text, place, 'junction')
  try {
    symlinkSync(text, place, isFolder ? 'dir' : 'file')
  } catch (error) {
    if (!failedWith(error, 'EPERM')) throw error
    if (!canJoin) throw new LinkRefusedError(error)
    symlinkSync(whole, place, 'junction')
  }
}
