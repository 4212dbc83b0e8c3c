import { lstatSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isToolFolder } from '../../snapshots/scanner/rebuildable.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'

const mostFolders = 20_000
/** A folder's time may not tell two changes apart that are closer than this. */
const coarsestClockMs = 2000

interface Listing {
  readonly changedAt: number
  readonly folders: readonly string[]
  readonly files: readonly string[]
}

/** `.env`, `.env.local`, `prod.env`, `.envrc` and their kin. */
export function isEnvFile(path: string): boolean {
  return /^\.(env|envrc|flaskenv|dev\.vars)([._-].*)?$|\.env(\.(local|bak))?$/i.test(basename(path))
}

export function isExample(path: string): boolean {
  return /(^|[._-])(example|sample|template|dist|defaults|schema)([._-]|$)|\.d\.ts$/i.test(basename(path))
}

/** Finds a folder's env files again and again, listing only the folders that have changed. */
export class EnvFileSearch {
  readonly root: string
  #listings = new Map<string, Listing>()

  constructor(root: string) {
    this.root = root
  }

  /** Leaves out dependencies and caches. In a vast tree it stops short of the deepest folders, and says so. */
  run(): { files: string[]; isWhole: boolean } {
    const settled = Date.now() - coarsestClockMs
    const kept = new Map<string, Listing>()
    const folders = [this.root]
    const files: string[] = []
    for (const folder of folders.values().take(mostFolders)) {
      const listing = unless(isOutOfReach, () => this.#list(folder))
      if (!listing) continue
      if (listing.changedAt < settled) kept.set(folder, listing)
      for (const inner of listing.folders) folders.push(inner)
      files.push(...listing.files)
    }
    this.#listings = kept
    return { files, isWhole: folders.length <= mostFolders }
  }

  #list(folder: string): Listing {
    const changedAt = lstatSync(folder).ctimeMs
    const known = this.#listings.get(folder)
    if (known?.changedAt === changedAt) return known
    const [folders, files]: [string[], string[]] = [[], []]
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (!entry.isDirectory()) {
        if (/env|\.vars/i.test(entry.name) && isEnvFile(entry.name)) files.push(join(folder, entry.name))
      } else if (entry.name !== '.git' && !isToolFolder(entry.name)) folders.push(join(folder, entry.name))
    }
    return { changedAt, folders, files }
  }
}
