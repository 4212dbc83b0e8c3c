import { existsSync } from 'node:fs'
import { copyFile, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { headOf } from '../../git/refs.ts'
import { git } from '../../git/run.ts'
import { underWayNames, underWayRefs } from '../../git/state/under-way.ts'
import { listSubmodules } from '../../git/submodules.ts'
import { below, move } from '../../system/folders.ts'
import { newId } from '../../system/ids.ts'
import { statsOf } from '../../system/stats.ts'
import { deleteTableRefs, listTableRefs, readTableRefs } from './table-refs.ts'

/** Moves to `trash` the paths that `list` finds in a checkout, and in each of its submodules. */
export async function setAsideAll(
  checkout: string,
  trash: string,
  list: (folder: string) => Promise<string[]>,
): Promise<void> {
  for (const path of ['', ...(await listSubmodules(checkout))]) {
    const folder = join(checkout, path)
    await setAside(folder, await list(folder), join(trash, path))
  }
}

/** What `clean` would destroy: untracked and ignored files. */
export function listUntracked(checkout: string): Promise<string[]> {
  return listPaths(checkout, ['ls-files', '--others', '--directory', '-z'])
}

/** What `reset --hard` would write over. `diff` leaves out the files that were only touched. */
export async function listChanged(checkout: string, command: 'diff' | 'diff-index' = 'diff-index'): Promise<string[]> {
  const sinceHead = [command, '--name-only', '--ignore-submodules=all', '-z', 'HEAD', '--']
  return listPaths(checkout, (await headOf(checkout)) ? sinceHead : ['ls-files', '-z'])
}

/** Keeps the index, and takes away a merge or rebase that is under way. `entry` is git's folder for the worktree. */
export async function setAsideGitState(entry: string, trash: string): Promise<void> {
  await mkdir(trash, { recursive: true })
  const isNew = (name: string): boolean => existsSync(join(entry, name)) && !existsSync(join(trash, name))
  if (isNew('index')) {
    await copyFile(join(entry, 'index'), join(entry, 'pleach-index'))
    await move(join(entry, 'pleach-index'), join(trash, 'index'))
  }
  const refs = new Map([...(await readTableRefs(entry))].filter(([name]) => underWayRefs.includes(name)))
  await listTableRefs(entry, trash, refs)
  await deleteTableRefs(entry, [...refs.keys()])
  for (const name of underWayNames.filter(isNew)) await move(join(entry, name), join(trash, name))
}

/** The paths that a git command lists, in Latin-1, which carries any byte of a name through a string. */
export async function listPaths(checkout: string, listing: readonly string[]): Promise<string[]> {
  return (await git(checkout, listing)).bytes.toString('latin1').split('\0').filter(Boolean)
}

export async function setAside(checkout: string, paths: readonly string[], trash: string): Promise<void> {
  const bytes = (path: string): Buffer => Buffer.from(path, 'latin1')
  for (const path of paths) {
    const parts = path.split('/').filter(Boolean)
    const parents = parts.slice(1).map((_, index) => bytes(parts.slice(0, index + 1).join('/')))
    const name = bytes(parts.join('/'))
    // Where a folder has become a link, what git lists in it lies outside the worktree.
    const folders = await Promise.all(parents.map((parent) => statsOf(below(checkout, parent))))
    if (!folders.every((stats) => stats?.isDirectory()) || !(await statsOf(below(checkout, name)))) continue

    const blocked = await Promise.all(parents.map((parent) => statsOf(below(trash, parent))))
    const taken = blocked.some((stats) => stats && !stats.isDirectory()) || (await statsOf(below(trash, name)))
    // What got there first is what was saved; a later arrival is kept beside it.
    const root = taken ? `${trash}-${newId()}` : trash
    await mkdir(below(root, parents.at(-1) ?? ''), { recursive: true })
    await move(below(checkout, name), below(root, name))
  }
}
