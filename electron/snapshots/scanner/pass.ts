import type { Stats } from 'node:fs'
import { partition } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { megabyte } from '../../../shared/settings.ts'
import { canList, identityOf, namesIn, statOf } from '../disk.ts'
import { largestWantedBytes } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { childOf, isDraftName, isTooLong, nameOf, onDisk } from '../paths.ts'
import type { Batch } from './batch.ts'
import { readBlob } from './blobs.ts'
import { type Entry, Folder, isLeaf, isUnchanged, modeIn, newLeaf, stampOf, uncaptured } from './entries.ts'
import type { Included } from './included.ts'
import type { Inventory, Marks } from './inventory.ts'
import { namesOf } from './listing.ts'
import { lookOutFor } from './lookout.ts'
import { ignoresItself, markers } from './rebuildable.ts'
import type { ScanRequest } from './scan.ts'
import { currentScope } from './scopes.ts'
import { gitData, judge } from './standing.ts'
import type { StatCache } from './stat-cache.ts'
import { respell } from './watch/spelling.ts'
import type { Watches } from './watches.ts'

/** One look at a workspace: at all of it, or at the entries that were marked. */
export interface Pass extends ScanRequest {
  readonly number: number
  readonly inventory: Inventory
  readonly included: Included
  /** The paths that this snapshot captures even over the size limit. */
  readonly wanted: ReadonlySet<string>
  readonly watches: Watches
  readonly batch: Batch
  /** For a workspace's first snapshot. */
  readonly cache: StatCache | null
}

interface Manner {
  /** What is found has not changed, but is seen for the first time. */
  readonly quiet: boolean
  /** The ignore rules have changed. */
  readonly rejudge: boolean
  /** The budget's answer for this very entry. */
  readonly fits?: boolean | null
}

const unreadable = 'It could not be read.'

/** Brings `folder` and all that it holds up to date. Only files whose stats have changed are read. */
export async function scanFolder(pass: Pass, folder: Folder, quiet: boolean): Promise<void> {
  const { inventory, watches } = pass
  const place = onDisk(pass.root, folder.path)
  // The name may now belong to another folder. The new watch comes before the listing, and before the old one ends.
  const previous = folder.watcher
  folder.watcher = watches.add(place, (name) => inventory.mark(folder, name, { byWatch: true }))
  watches.remove(previous)
  if (!folder.watcher && folder.parent) inventory.mark(folder.parent, nameOf(folder.path))
  folder.listedIn = pass.number

  const listed = namesOf(folder, place)
  if (!listed && !folder.parent) throw new Error('the folder cannot be listed')
  const names = new Set(listed)
  const scope = await currentScope(pass, folder, names)
  const manner = { quiet, rejudge: scope !== folder.scope }
  folder.scope = scope
  if (names.has('.git') && !folder.matched) inventory.repositories.add(folder)
  else inventory.repositories.delete(folder)
  for (const name of folder.entries.keys()) if (!names.has(name)) inventory.set(folder, name, undefined, quiet)
  for (const name of names) {
    // Most entries are files, and a wait for each would take as long as the look at it.
    if (pass.batch.full || shouldMakeWay()) await pause(pass)
    const inner = lookAt(pass, folder, name, manner)
    if (inner) await scanFolder(pass, inner.folder, inner.quiet)
  }
}

/** Looks again at the marked entries. An ignored folder is measured before anything in it is read. */
export async function revisitAll(pass: Pass, marks: Marks): Promise<void> {
  const [inIgnored, others] = partition(
    pass.watches.isLoose ? respell(pass, marks) : marks,
    ([folder]) => folder.matched,
  )
  for (const [folder, names] of others) await revisit(pass, folder, names)
  for (const [folder, names] of inIgnored)
    if (!folder.leftOut && !folder.gone) await pass.inventory.budget.noteChanges(pass, folder, names)
  await spendBudget(pass)
  for (const [folder, names] of inIgnored) await revisit(pass, folder, names)
  await spendBudget(pass)
}

async function revisit(pass: Pass, folder: Folder, names: ReadonlySet<string>): Promise<void> {
  if (folder.gone || folder.listedIn === pass.number) return
  const rulesChanged = names.has('.gitignore') || names.has('.git')
  if (folder.parent && (rulesChanged || markers.some((name) => names.has(name)))) {
    // These decide what the folder itself is. New patterns may match tracked files.
    if (ignoresItself(pass.root, folder.path)) await folder.parent.scope?.repository?.read(pass)
    return scanEntry(pass, folder.parent, nameOf(folder.path), { quiet: false, rejudge: false })
  }
  if (rulesChanged && (await rescanIfRulesChanged(pass, folder))) return
  for (const name of names)
    if (!isDraftName(name)) await scanEntry(pass, folder, name, { quiet: false, rejudge: false })
}

/** No watch looks into `.git`. A failure is reported every time, so that every turn hears of it. */
export async function checkRepository(pass: Pass, folder: Folder): Promise<void> {
  const repository = folder.scope?.repository
  if (repository?.isOutdated()) await rescanIfRulesChanged(pass, folder)
  if (!repository?.failure || !repository.ignoresFolders) return
  const reason = `Git cannot read it, so tracked files in ignored folders may have no backup: ${repository.failure}`
  pass.inventory.report(childOf(folder.path, '.git'), reason)
}

async function rescanIfRulesChanged(pass: Pass, folder: Folder): Promise<boolean> {
  const names = new Set(namesIn(onDisk(pass.root, folder.path)))
  if ((await currentScope(pass, folder, names)) === folder.scope) return false
  await scanFolder(pass, folder, false)
  return true
}

/** Scans the ignored folders that waited for the budget, and those that it now admits or leaves out. */
export async function spendBudget(pass: Pass): Promise<void> {
  for (let claims; (claims = await pass.inventory.budget.decide(pass)).length > 0;) {
    for (const { parent, name, quiet, fits } of claims)
      if (!parent.gone) await scanEntry(pass, parent, name, { quiet, rejudge: false, fits })
  }
}

async function pause({ batch }: Pass): Promise<void> {
  if (batch.full) await batch.flush()
  if (shouldMakeWay()) await makeWay()
}

async function scanEntry(pass: Pass, folder: Folder, name: string, manner: Manner): Promise<void> {
  await pause(pass)
  const inner = lookAt(pass, folder, name, manner)
  if (inner) await scanFolder(pass, inner.folder, inner.quiet)
}

/** Records what an entry is now. Answers with a folder that is still to be scanned. */
function lookAt(pass: Pass, folder: Folder, name: string, manner: Manner): { folder: Folder; quiet: boolean } | null {
  const { root, inventory, limits } = pass
  const { quiet } = manner
  const path = childOf(folder.path, name)
  if (isTooLong(root, path)) {
    // It may be beyond the reach of `lstat`, so only its folder can tell that it is there.
    const isThere = folder.listedIn === pass.number || namesIn(onDisk(root, folder.path))?.includes(name)
    inventory.set(folder, name, isThere ? uncaptured('Its path is too long.', folder.matched) : undefined, quiet)
    return null
  }
  const old = folder.entries.get(name)
  const stats = statOf(onDisk(root, path))
  if (!stats || (manner.fits === undefined && !isLeaf(old))) inventory.budget.withdraw(path)
  const entry = stats && identify(pass, folder, name, stats, manner)
  if (entry === 'waits') {
    inventory.budget.ask(folder, name, quiet)
    return null
  }
  inventory.set(folder, name, entry, quiet)
  if (inventory.files.others + Math.max(0, inventory.files.ignored - limits.ignoredFiles) > limits.workspaceFiles) {
    const message = `Cannot back up ${root}: it holds more than ${limits.workspaceFiles.toLocaleString('en')} files that are not ignored. Open a smaller folder, add to its .gitignore, or raise limits.workspaceFiles in Settings.`
    throw new PleachError('LimitExceededError', message)
  }
  return entry?.kind === 'folder' ? { folder: entry, quiet: quiet || old?.kind === 'uncaptured' } : null
}

function identify(pass: Pass, folder: Folder, name: string, stats: Stats, manner: Manner): Entry | 'waits' | undefined {
  const path = childOf(folder.path, name)
  const old = folder.entries.get(name)
  if (path === pass.home) return uncaptured("It is Pleach's own data folder.", true)
  if (name === '.git' && !pass.included.has(path)) return uncaptured(gitData.reason, true)
  const isLarge = stats.isFile() && stats.size > pass.limits.fileMegabytes * megabyte
  const isAllowed = !isLarge || (pass.wanted.has(path) && stats.size <= largestWantedBytes)
  // A write through another name of the same file is not heard here, and a large file is wanted only for now.
  if (stats.isFile() && (stats.nlink > 1 || (isLarge && isAllowed))) pass.inventory.mark(folder, name)
  if (isLeaf(old) && !manner.rejudge && isAllowed && isUnchanged(old, stats)) return old

  const standing = judge(pass, folder, name, stats, manner.fits)
  if (standing === 'waits') return standing
  const { ignored, matched, leftOut } = standing
  if (ignored && leftOut && !pass.included.has(path)) return lookOutFor(pass, folder, name, stats, leftOut)

  const place = onDisk(pass.root, path)
  if (stats.isDirectory()) {
    if (!canList(place)) return statOf(place) && uncaptured(unreadable, ignored, stampOf(stats))
    const inner = old?.kind === 'folder' ? old : new Folder(folder, path)
    if (inner.mode !== modeIn(stats) || inner.ignored !== ignored) folder.invalidate()
    if (inner === old && !old.leftOut && identityOf(old) !== identityOf(stats)) pass.inventory.depart(path, old)
    if (inner.matched !== matched || inner.leftOut?.reason !== leftOut?.reason) inner.scope = undefined
    return Object.assign(inner, standing, { mode: modeIn(stats), ino: stats.ino, birthtimeMs: stats.birthtimeMs })
  }
  if (!stats.isFile() && !stats.isSymbolicLink())
    return { ...uncaptured('It is a socket, a pipe or a device.', ignored), expendable: true }
  if (!isAllowed) return uncaptured(`It is over the limit of ${pass.limits.fileMegabytes} MB.`, ignored, stampOf(stats))
  if (isLeaf(old) && isUnchanged(old, stats)) return { ...old, ignored }

  const readAt = Date.now()
  const known = pass.cache?.idOf(path, stats)
  if (known && pass.batch.packs.has(known)) return newLeaf(stats, known, ignored, readAt)
  const blob = readBlob(place, stats)
  if (!blob) return statOf(place) && uncaptured(unreadable, ignored, stampOf(stats))
  pass.inventory.reads++
  if (blob.id !== old?.id && !pass.batch.packs.has(blob.id)) pass.batch.add(blob.keep())
  return newLeaf(stats, blob.id, ignored, readAt)
}
