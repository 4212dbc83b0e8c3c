import { megabyte } from '../../../shared/settings.ts'
import { firstEntriesIn, statOf } from '../disk.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { ancestorsOf, byPath, childOf, onDisk } from '../paths.ts'
import type { Folder } from './entries.ts'
import type { Pass } from './pass.ts'
import { isRebuildable } from './rebuildable.ts'

/** The parts of the budget's two limits that a folder takes. */
interface Share {
  readonly files: number
  readonly bytes: number
}

/** An outermost ignored folder that cannot be made again. */
export interface Claim {
  readonly path: string
  readonly parent: Folder
  readonly name: string
  /** Null until it is measured. */
  share: Share | null
  /** What has changed in it was added to its share, and what that replaced was not taken off. */
  isEstimate: boolean
  /** Null while its scan waits for the answer. */
  fits: boolean | null
  quiet: boolean
}

function sum(one: Share, other: Share): Share {
  return { files: one.files + other.files, bytes: one.bytes + other.bytes }
}

function weightOf(share: Share | null): number {
  return share ? Math.max(share.files, share.bytes) : Infinity
}

/** Of a folder, or of the `named` entries in it. It reads no file, and stops listing at the limit. */
async function measure({ root, home, limits }: Pass, top: string, named?: ReadonlySet<string>): Promise<Share> {
  const [folders, files] = [[top], [] as string[]]
  let count = 0
  const entryOf = (name: string): { name: string; isFolder?: boolean } => ({
    name,
    isFolder: statOf(onDisk(root, childOf(top, name)))?.isDirectory(),
  })
  for (const folder of folders) {
    if (shouldMakeWay()) await makeWay()
    const entries =
      named && folder === top
        ? Array.from(named, entryOf)
        : firstEntriesIn(onDisk(root, folder), limits.ignoredFiles + 1 - count)
    for (const { name, isFolder } of entries) {
      const path = childOf(folder, name)
      if (++count > limits.ignoredFiles) return { files: Infinity, bytes: 0 }
      if (!isFolder) files.push(path)
      else if (name !== '.git' && path !== home && !isRebuildable(root, path, { outermost: false })) folders.push(path)
    }
  }
  let bytes = 0
  for (const path of files) {
    if (shouldMakeWay()) await makeWay()
    const size = statOf(onDisk(root, path))?.size ?? 0
    if (size <= limits.fileMegabytes * megabyte) bytes += size
    if (bytes > limits.ignoredMegabytes * megabyte) break
  }
  return { files: count / limits.ignoredFiles, bytes: bytes / (limits.ignoredMegabytes * megabyte) }
}

/** The smallest first, for as long as they fit together. */
function fitting(claims: readonly Claim[]): Set<Claim> {
  const admitted = new Set<Claim>()
  let used: Share = { files: 0, bytes: 0 }
  // Adding up fractions may overshoot a limit that is met exactly.
  const whole = 1 + 1e-9
  for (const claim of claims.toSorted((a, b) => weightOf(a.share) - weightOf(b.share) || byPath(a, b))) {
    if (!claim.share || weightOf(sum(used, claim.share)) > whole) continue
    used = sum(used, claim.share)
    admitted.add(claim)
  }
  return admitted
}

/** Decides which ignored folders are backed up. */
export class Budget {
  readonly #claims = new Map<string, Claim>()

  ask(parent: Folder, name: string, quiet: boolean): void {
    const path = childOf(parent.path, name)
    this.#claims.set(path, { path, parent, name, share: null, isEstimate: false, fits: null, quiet })
  }

  withdraw(path: string): void {
    this.#claims.delete(path)
  }

  /** Measures only the entries that have changed, since a log may change between any two snapshots. */
  async noteChanges(pass: Pass, folder: Folder, names: ReadonlySet<string>): Promise<void> {
    const claims = [...ancestorsOf(folder.path), folder.path].flatMap((path) => this.#claims.get(path) ?? [])
    const claim = claims.at(-1)
    if (!claim?.share || !claim.fits || weightOf(claim.share) > 2) return
    claim.share = sum(claim.share, await measure(pass, folder.path, names))
    claim.isEstimate = true
  }

  /** Answers with the claims that were waiting, and those whose answer has changed. */
  async decide(pass: Pass): Promise<Claim[]> {
    for (const claim of this.#claims.values()) {
      const { path, parent, name, fits } = claim
      if (parent.gone || (fits !== null && !parent.entries.has(name))) this.withdraw(path)
      else claim.share ??= await measure(pass, path)
    }
    const claims = [...this.#claims.values()]
    let admitted = fitting(claims)
    // No folder is left out on an estimate.
    if (claims.some((claim) => !admitted.has(claim) && (claim.isEstimate || weightOf(claim.share) <= 1))) {
      for (const claim of claims.filter(({ isEstimate }) => isEstimate))
        Object.assign(claim, { share: await measure(pass, claim.path), isEstimate: false })
      admitted = fitting(claims)
    }
    const changed = claims.filter((claim) => admitted.has(claim) !== claim.fits)
    for (const claim of changed) {
      claim.quiet &&= claim.fits === null
      claim.fits = admitted.has(claim)
    }
    return changed
  }
}
