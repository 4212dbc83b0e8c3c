import type { Stats } from 'node:fs'
import { once } from 'es-toolkit'
import { identityOf, statOf } from '../disk.ts'
import { blobOf, type PathChange, type SnapshotId } from '../manifest.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { ancestorsOf, childOf, onDisk } from '../paths.ts'
import { compare } from '../store/compare.ts'
import { emptyTree } from '../store/objects.ts'
import type { Tracker } from '../tracker.ts'

/** What tells a call's own files from those that were somewhere else before. */
export interface Provenance {
  /** When the call began, and when the turn's earlier calls ran. */
  readonly since: number
  readonly earlier: readonly (readonly [from: number, to: number])[]
  readonly command: string
  /** The identities that have left their paths in this turn, and the paths that were left in this call. A crash loses them. */
  readonly departed: { readonly identities: ReadonlySet<string>; readonly paths: ReadonlySet<string> } | null
}

const outsideArgument = String.raw`\b[^;&|\n]*\s["']?(/|~|\$|\.\.|[a-z]:\\)`
const movesFromOutside = new RegExp(String.raw`\b(mv|move)${outsideArgument}|--remove-source-files`, 'i')
const deletesOutside = new RegExp(String.raw`\b(rm|unlink)${outsideArgument}`)
const copies = /(^|[\s;&|(])(cp|ln|rsync|ditto|tar|unzip|touch|git|npm|npx|pnpm|yarn|bun|uv|pip3?|cargo|c?make)(\s|$)/

/**
 * A move from another disk leaves what a copy leaves: a new file with an old time. So the command decides, and in doubt
 * it was a move. Archives and downloads have times in whole seconds.
 */
function mayHaveLostItsOriginal(command: string, { mtimeMs }: Stats): boolean {
  if (movesFromOutside.test(command)) return true
  return mtimeMs % 1000 !== 0 && (deletesOutside.test(command) || !copies.test(command))
}

/** Whether the inode's birth says where it comes from. macOS dates it back when a copy is given an older time. */
function tellsItsAge(stats: Stats): boolean {
  if (stats.birthtimeMs === 0 || (stats.isFile() && stats.nlink > 1)) return false
  return process.platform !== 'darwin' || stats.birthtimeMs !== stats.mtimeMs
}

/** The outermost paths that hold what a call brought from where no snapshot reaches, and so maybe its only copy. */
export async function findMovedIn(
  { store, root }: Tracker,
  before: SnapshotId,
  changes: readonly PathChange[],
  { since, earlier, command, departed }: Provenance,
): Promise<PathChange[]> {
  const isNewFolder = ({ before: was, after }: PathChange): boolean => after.kind === 'folder' && was.kind !== 'folder'
  const newFolders = new Set(changes.filter(isNewFolder).map(({ path }) => path))
  const knownBlobs = once(async () => new Set((await compare(store, emptyTree, before)).map(({ after }) => after?.id)))

  function isOld(path: string, time: number): boolean {
    if (time >= since || earlier.some(([from, to]) => from <= time && time <= to)) return false
    // The call changed this folder. If it seems not to have, the disk has a slow or a coarse clock of its own.
    const folder = ancestorsOf(path).findLast((each) => !newFolders.has(each)) ?? ''
    const changedAt = statOf(onDisk(root, childOf(folder, '.')))?.ctimeMs ?? since
    return changedAt >= since || time < changedAt - (Date.now() - since) - 2000
  }

  /** `maybe` is for what a copy or a rename within the workspace would explain as well. */
  function isForeign({ path, before: was }: PathChange): boolean | 'maybe' {
    const stats = statOf(onDisk(root, path))
    if (!stats || departed?.identities.has(identityOf(stats))) return false
    if (was.kind !== 'absent' && !(departed?.paths.has(path) ?? isOld(path, stats.mtimeMs))) return false
    if (tellsItsAge(stats) && isOld(path, stats.birthtimeMs)) return departed ? true : 'maybe'
    return isOld(path, stats.mtimeMs) && mayHaveLostItsOriginal(command, stats) && 'maybe'
  }

  const moved = new Map<string, PathChange>()
  const holding = new Set<string>()
  for (const change of changes.toReversed()) {
    const blob = blobOf(change.after)
    if (blob ? blob === blobOf(change.before) : !newFolders.has(change.path)) continue
    if (shouldMakeWay()) await makeWay()
    const foreign = isForeign(change)
    if (!foreign || (foreign === 'maybe' && (blob ? (await knownBlobs()).has(blob) : !holding.has(change.path))))
      continue
    moved.set(change.path, change)
    for (const folder of ancestorsOf(change.path)) holding.add(folder)
  }
  return [...moved.values()].filter(({ path }) => !ancestorsOf(path).some((folder) => moved.has(folder))).reverse()
}
