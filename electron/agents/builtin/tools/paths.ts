import { lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { isWithin } from '../../../system/paths.ts'
import { expandHome, homeOf } from '../../../system/user-home.ts'
import { isGitData } from '../../approval-rules.ts'
import type { TurnWork } from '../../protocol.ts'
import { Denied, namesOf, refusalBy, ruleAgainst } from '../../setup/deny-paths.ts'

const mostLinks = 40

type Access = TurnWork & { readonly touched?: Set<string> }

/** What a model's path names. Skills speak of their files by `~`, and nobody wants a folder of that name. */
export function namedPath({ cwd, env }: Pick<TurnWork, 'cwd' | 'env'>, path: string): string {
  return resolve(cwd, expandHome(path, homeOf(env)))
}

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

/** The real path of something to read: in the workspace, in a skill's folder, or saved tool output. */
export function readablePath(access: Access, path: string): string {
  const { root, outputs, setup } = access
  const named = namedPath(access, path)
  const real = realPathOf(named)
  if ([root, outputs, ...(setup?.readable ?? [])].some((folder) => isWithin(folder, real)))
    return admit(access, 'read', named, real)
  throw outside(path, real, root)
}

/** The real path of something to write. Deleting a link removes the link, so then it is not followed. */
export function writablePath(access: Access, path: string, { follow } = { follow: true }): string {
  const { root } = access
  const named = namedPath(access, path)
  const located = join(realPathOf(dirname(named)), basename(named))
  // Anything but a link is resolved even so, for the disk's own spelling where case does not count.
  const real = !follow && isLink(located) ? located : realPathOf(located)
  if (!isWithin(root, real)) throw outside(path, real, root)
  if (isGitData(workspacePath(root, real))) {
    throw new Error(`${path} is part of git's own data, which is not backed up. Use a git command.`)
  }
  return admit(access, 'edit', named, real)
}

/** Whether a search must leave the file out. */
export function isUnreadable({ setup }: Access, real: string): boolean {
  return setup !== undefined && ruleAgainst(setup.deny, 'read', [real]) !== undefined
}

/** Every path of a file tool passes here. */
function admit({ setup, touched }: Access, use: 'read' | 'edit', named: string, real: string): string {
  const rule = setup && ruleAgainst(setup.deny, use, [named, real].flatMap(namesOf))
  if (rule) throw new Denied(refusalBy(rule))
  touched?.add(real)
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
