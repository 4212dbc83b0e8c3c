import { accessSync, constants, type Stats } from 'node:fs'
import { PleachError } from '../../../shared/errors.ts'
import type { Limits } from '../../../shared/settings.ts'
import { isForbidden, isMissing } from '../../system/error-codes.ts'
import { childOf, isTooLong, nameOf, onDisk } from '../paths.ts'
import { gitObject } from '../store/objects.ts'
import type { Batch } from './batch.ts'
import { contentOf, namesIn, statOf } from '../disk.ts'
import { type Entry, Folder, identityOf, isLeaf, isUnchanged, modeIn, newLeaf, type Uncaptured } from './entries.ts'
import type { Included } from './included.ts'
import type { Inventory } from './inventory.ts'
import { lookInto } from './lookout.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { currentScope, type ScopeContext } from './scopes.ts'
import type { Watches } from './watches.ts'

export type ScanLimits = Pick<Limits, 'fileMegabytes' | 'workspaceFiles'>

/** One look at a workspace: at all of it, or at the entries that were marked. */
export interface Pass extends ScopeContext {
  readonly inventory: Inventory
  readonly included: Included
  readonly watches: Watches
  readonly batch: Batch
  readonly limits: ScanLimits
  /** The path of Pleach's data folder, where the workspace holds it. */
  readonly home: string
}

interface Manner {
  /** What is found has not changed, but is seen for the first time. */
  readonly quiet: boolean
  /** The ignore rules have changed. */
  readonly rejudge: boolean
}

const inIgnoredFolder = 'Ignored folders are not backed up.'
const unreadable = 'It could not be read.'

function uncaptured(reason: string, ignored: boolean, stamp: string): Uncaptured {
  return { kind: 'uncaptured', id: '', mode: 0, ignored, reason, stamp, watchers: [], holds: [] }
}

function stampOf(stats: Stats): string {
  return `${stats.size} ${stats.ctimeMs}`
}

function canList(folder: string | Buffer): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK)
    return true
  } catch (error) {
    if (isForbidden(error)) return false
    if (isMissing(error)) return true
    throw error
  }
}

/** Brings `folder` and all that it holds up to date. Only files whose stats have changed are read. */
export async function scanFolder(pass: Pass, folder: Folder, quiet: boolean): Promise<void> {
  const { inventory, watches } = pass
  const place = onDisk(pass.root, folder.path)
  // The name may now belong to another folder. The new watch comes before the listing, and before the old one ends.
  const previous = folder.watcher
  folder.watcher = watches.add(place, (name) => inventory.mark(folder, name, { byWatch: true }))
  watches.remove(previous)
  if (!folder.watcher && folder.parent) inventory.mark(folder.parent, nameOf(folder.path))
  folder.listedIn = pass.pass

  const listed = namesIn(place)
  if (!listed && !folder.parent) throw new Error('the folder cannot be listed')
  const names = new Set(listed)
  const scope = await currentScope(pass, folder, names)
  const manner = { quiet, rejudge: scope !== folder.scope }
  folder.scope = scope
  if (names.has('.git') && !folder.selective) inventory.repositories.add(folder)
  else inventory.repositories.delete(folder)
  for (const name of folder.entries.keys()) if (!names.has(name)) inventory.set(folder, name, undefined, quiet)
  for (const name of names) await scanEntry(pass, folder, name, manner)
}

export async function scanEntry(pass: Pass, folder: Folder, name: string, manner: Manner): Promise<void> {
  if (pass.batch.full) await pass.batch.flush()
  if (shouldMakeWay()) await makeWay()
  const old = folder.entries.get(name)
  const path = childOf(folder.path, name)
  const stats = statOf(onDisk(pass.root, path))
  const entry = isTooLong(pass.root, path)
    ? overLong(pass, folder, name)
    : stats && identify(pass, folder, name, stats, manner)
  if (stats && entry && entry.kind !== 'uncaptured' && !old && !manner.quiet) pass.inventory.arrive(folder, name, stats)
  pass.inventory.set(folder, name, entry, manner.quiet)
  if (pass.inventory.files > pass.limits.workspaceFiles) {
    throw new PleachError(
      'LimitExceededError',
      `Cannot back up ${pass.root}: it holds more than ${pass.limits.workspaceFiles.toLocaleString('en')} files that are not ignored. Open a smaller folder, add to its .gitignore, or raise limits.workspaceFiles in Settings.`,
    )
  }
  if (entry?.kind === 'folder') await scanFolder(pass, entry, manner.quiet || old?.kind === 'uncaptured')
}

/** It may be beyond the reach of `lstat`, so only its folder can tell that it is there. */
function overLong({ root, pass }: Pass, folder: Folder, name: string): Uncaptured | undefined {
  const isThere = folder.listedIn === pass || namesIn(onDisk(root, folder.path))?.includes(name)
  return isThere ? uncaptured('Its path is too long.', false, '') : undefined
}

function identify(pass: Pass, folder: Folder, name: string, stats: Stats, { rejudge }: Manner): Entry | undefined {
  const path = childOf(folder.path, name)
  const old = folder.entries.get(name)
  if (path === pass.home) return uncaptured("It is Pleach's own data folder.", true, '')
  if (name === '.git' && !pass.included.has(path)) return uncaptured("Git's own data is not backed up.", true, '')
  // A write through another name of the same file is not heard here.
  if (stats.nlink > 1 && stats.isFile()) pass.inventory.mark(folder, name)
  const fits = stats.size <= pass.limits.fileMegabytes * 1024 * 1024
  if (isLeaf(old) && !rejudge && fits && isUnchanged(old, stats)) return old

  const matched = folder.selective || name === '.git' || folder.scope?.rules.match(path, stats.isDirectory()) === true
  const tracked = matched && folder.scope?.owner.repository?.tracked.has(path) === true
  const ignored = matched && !tracked
  if (matched && folder.scope && stats.isDirectory()) folder.scope.owner.ignoresFolders = true
  // Otherwise `git rm` would take a file out of sight just as it deletes it.
  if (tracked && folder.selective) pass.included.add(path)
  if (ignored && (folder.selective || stats.isDirectory()) && !pass.included.has(path)) {
    const entry = stats.isDirectory()
      ? ignoredFolder(pass, folder, name, stats)
      : uncaptured(inIgnoredFolder, true, stampOf(stats))
    return { ...entry, holds: [identityOf(stats), ...entry.holds] }
  }

  const place = onDisk(pass.root, path)
  if (stats.isDirectory()) {
    if (!canList(place)) return uncaptured(unreadable, ignored, stampOf(stats))
    const inner = old?.kind === 'folder' ? old : new Folder(folder, path)
    if (inner.mode !== modeIn(stats) || inner.ignored !== ignored) folder.invalidate()
    const isSubmodule = tracked && statOf(onDisk(pass.root, childOf(path, '.git'))) !== undefined
    const selective = matched && !isSubmodule
    if (inner.selective !== selective) inner.scope = null
    return Object.assign(inner, { mode: modeIn(stats), ignored, selective })
  }
  if (!stats.isFile() && !stats.isSymbolicLink()) return uncaptured('It is a socket, a pipe or a device.', ignored, '')
  if (!fits) return uncaptured(`It is over the limit of ${pass.limits.fileMegabytes} MB.`, ignored, stampOf(stats))
  if (isLeaf(old) && isUnchanged(old, stats)) return { ...old, ignored }

  const readAt = Date.now()
  const content = contentOf(place, stats)
  if (!content) return statOf(place) && uncaptured(unreadable, ignored, stampOf(stats))
  const blob = gitObject('blob', content)
  if (blob.id !== old?.id) pass.batch.add(blob)
  return newLeaf(stats, blob.id, ignored, readAt)
}

function ignoredFolder({ root, inventory, watches }: Pass, parent: Folder, name: string, stats: Stats): Uncaptured {
  const path = childOf(parent.path, name)
  // An ignored folder may have thousands of folders at its top, so those get no lookout of their own.
  if (parent.selective) return uncaptured(inIgnoredFolder, true, String(stats.ctimeMs))
  const { stamp, watchers, identities, watched } = lookInto(root, path, (folder) =>
    watches.add(folder, () => {
      inventory.report(path, inIgnoredFolder)
      inventory.mark(parent, name)
    }),
  )
  if (!watched) inventory.mark(parent, name)
  return { ...uncaptured(inIgnoredFolder, true, stamp), watchers, holds: identities }
}
