import { lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { isWithin } from '../../../system/paths.ts'
import { isGitData } from '../../approval-rules.ts'
import type { TurnWork } from '../../protocol.ts'

const mostLinks = 40

/** Where a write to `path` would land: links are followed, even those whose target does not exist yet. */
export function realPathOf(path: string, links = 0): string {
  try {
    return realpathSync.native(path)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ENOTDIR') throw new Error(`${path} leads through a file, where a folder is needed.`, { cause: error })
    if (code !== 'ENOENT' || dirname(path) === path || links > mostLinks) throw error
  }
  const located = join(realPathOf(dirname(path), links), basename(path))
  if (!isLink(located)) return located
  return realPathOf(resolve(dirname(located), readlinkSync(located)), links + 1)
}

/** The real path of something to read: in the workspace, or saved tool output. */
export function readablePath({ root, cwd, outputs }: TurnWork, path: string): string {
  const real = realPathOf(resolve(cwd, path))
  if (isWithin(root, real) || isWithin(outputs, real)) return real
  throw outside(path, real, root)
}

/** The real path of something to write. Deleting a link removes the link, so then it is not followed. */
export function writablePath({ root, cwd }: TurnWork, path: string, { follow } = { follow: true }): string {
  const named = resolve(cwd, path)
  const located = join(realPathOf(dirname(named)), basename(named))
  // Anything but a link is resolved even so, for the disk's own spelling where case does not count.
  const real = !follow && isLink(located) ? located : realPathOf(located)
  if (!isWithin(root, real)) throw outside(path, real, root)
  if (isGitData(workspacePath(root, real))) {
    throw new Error(`${path} is part of git's own data, which is not backed up. Use a git command.`)
  }
  return real
}

/** Relative to the root, with forward slashes. */
export function workspacePath(root: string, real: string): string {
  return relative(root, real).split(sep).join('/')
}

function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false
}

function outside(path: string, real: string, root: string): Error {
  const where = path === real ? path : `${path} leads to ${real}, which`
  return new Error(`${where} is outside the workspace. File tools work only in ${root}.`)
}
