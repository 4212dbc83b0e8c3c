import type { Stats } from 'node:fs'
import { rebuildableReason } from '../../../shared/rebuildable.ts'
import { statOf } from '../disk.ts'
import { childOf, onDisk } from '../paths.ts'
import type { Folder, LeftOut } from './entries.ts'
import type { Pass } from './pass.ts'
import { ignoresItself, isRebuildable } from './rebuildable.ts'

export const gitData: LeftOut = { reason: "Git's own data is not backed up." }
const rebuildable: LeftOut = { reason: rebuildableReason, expendable: true }

type Standing = Pick<Folder, 'ignored' | 'matched' | 'leftOut'>

/** Whether an entry is ignored, and whether it is left out. An ignored folder waits until it is known to fit, or not to. */
export function judge(
  pass: Pass,
  folder: Folder,
  name: string,
  stats: Stats,
  fits?: boolean | null,
): Standing | 'waits' {
  const { root, limits } = pass
  const path = childOf(folder.path, name)
  const isFolder = stats.isDirectory()
  const matched =
    folder.matched ||
    name === '.git' ||
    folder.scope?.rules.match(path, isFolder) === true ||
    (isFolder && ignoresItself(root, path))
  const repository = folder.scope?.repository
  const tracked = matched && repository?.tracked.has(path) === true
  if (matched && repository && isFolder) repository.ignoresFolders = true
  // Otherwise `git rm` would take a file out of sight just as it deletes it.
  if (tracked && folder.matched) pass.included.add(path)
  const isSubmodule = tracked && isFolder && statOf(onDisk(root, childOf(path, '.git'))) !== undefined
  if (!matched || isSubmodule) return { ignored: false, matched: false, leftOut: null }

  const standing = (leftOut: LeftOut | null): Standing => ({ ignored: !tracked, matched, leftOut })
  if (folder.leftOut || !isFolder) return standing(folder.leftOut)
  if (name === '.git') return standing(gitData)
  if (isRebuildable(root, path, { outermost: !folder.matched })) return standing(rebuildable)
  if (folder.matched || fits) return standing(null)
  if (fits !== false) return 'waits'
  const budget = `${limits.ignoredMegabytes} MB and ${limits.ignoredFiles.toLocaleString('en')} files`
  return standing({ reason: `It does not fit in the limit for ignored folders, ${budget}.`, listedAs: path })
}
