import { megabyte } from '../../../shared/settings.ts'
import { firstEntriesIn, statOf } from '../disk.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { byPath, childOf, onDisk } from '../paths.ts'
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
  /** Null once something in it has changed. */
  share: Share | null
  /** Null while its scan waits for the answer. */
  fits: boolean | null
  quiet: boolean
}

/** Reads no file, and stops listing at the limit. */
async function measure({ root, home, limits }: Pass, top: string): Promise<Share> {
  const [folders, files] = [[top], [] as string[]]
  let count = 0
  for (const folder of folders) {
    if (shouldMakeWay()) await makeWay()
    for (const { name, isFolder } of firstEntriesIn(onDisk(root, folder), limits.ignoredFiles + 1 - count)) {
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

/** Decides which ignored folders are backed up: the smallest first, for as long as they fit together. */
export class Budget {
  readonly #claims = new Map<string, Claim>()

  ask(parent: Folder, name: string, quiet: boolean): void {
    const path = childOf(parent.path, name)
    this.#claims.set(path, { path, parent, name, share: null, fits: null, quiet })
  }

  withdraw(path: string): void {
    this.#claims.delete(path)
  }

  /** Has the claim that `folder` is part of measured again. */
  noteChangeIn(folder: Folder | null): void {
    for (; folder?.matched; folder = folder.parent) {
      const claim = this.#claims.get(folder.path)
      if (claim?.fits) claim.share = null
    }
  }

  /** Answers with the claims that were waiting, and those whose answer has changed. */
  async decide(pass: Pass): Promise<Claim[]> {
    const measured = []
    for (const claim of this.#claims.values()) {
      const { path, parent, name, fits } = claim
      if (parent.gone || (fits !== null && !parent.entries.has(name))) this.withdraw(path)
      else measured.push({ claim, ...(claim.share ??= await measure(pass, path)) })
    }
    const weight = ({ files, bytes }: Share): number => Math.max(files, bytes)
    measured.sort((one, other) => weight(one) - weight(other) || byPath(one.claim, other.claim))
    const changed = []
    let used: Share = { files: 0, bytes: 0 }
    for (const { claim, files, bytes } of measured) {
      const total = { files: used.files + files, bytes: used.bytes + bytes }
      const fits = weight(total) <= 1
      if (fits) used = total
      if (fits === claim.fits) continue
      claim.quiet &&= claim.fits === null
      claim.fits = fits
      changed.push(claim)
    }
    return changed
  }
}
