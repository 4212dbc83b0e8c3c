import { createHash } from 'node:crypto'
import { createReadStream, lstatSync, readdirSync, type Stats } from 'node:fs'
import { memoize } from 'es-toolkit'
import { failedWith, isMissing, unless } from '../../system/error-codes.ts'
import { contentOf } from '../disk.ts'
import { absent, type PathChange, type PathState } from '../manifest.ts'
import { draftName, isDraftName, nameOf, onDisk, parentOf } from '../paths.ts'
import { gitObject } from '../store/objects.ts'

const streamedAboveBytes = 1 << 20

/** Unlike the scanner, the writer must not take what it may not see for absent. */
export function statsAt(place: string | Buffer): Stats | null {
  return unless(isMissing, () => lstatSync(place, { throwIfNoEntry: false })) ?? null
}

/** Null for what no snapshot would capture: a socket, a pipe, a device, or a file that cannot be read. */
export async function stateOnDisk(place: string | Buffer, stats: Stats | null): Promise<PathState | null> {
  if (!stats) return absent
  const mode = stats.mode & 0o7777
  if (stats.isDirectory()) return { kind: 'folder', mode }
  if (!stats.isFile() && !stats.isSymbolicLink()) return null
  if (stats.size <= streamedAboveBytes) {
    const content = contentOf(place, stats)
    if (!content) return null
    const blob = gitObject('blob', content).id
    return stats.isFile() ? { kind: 'file', blob, mode } : { kind: 'link', blob }
  }
  const hash = createHash('sha1').update(`blob ${stats.size}\0`)
  try {
    for await (const chunk of createReadStream(place)) hash.update(chunk as Buffer)
  } catch (error) {
    if (failedWith(error, 'EACCES', 'ENOENT')) return null
    throw error
  }
  return { kind: 'file', blob: hash.digest('hex'), mode }
}

function folded(path: string): string {
  return path.normalize().toLowerCase()
}

/** The workspace as the writer first finds it. Nothing behind a link counts as being in it. */
export class DiskView {
  readonly #root: string
  readonly #spellings: Map<string, PathChange[]>

  constructor(root: string, changes: readonly PathChange[]) {
    this.#root = root
    this.#spellings = Map.groupBy(changes, ({ path }) => folded(path))
  }

  readonly stats = memoize((path: string): Stats | null => {
    if (!this.isFolder(parentOf(path))) return null
    // Where names ignore case, both sides of a rename from `a` to `A` would seem to be there.
    const hasTwin = (this.#spellings.get(folded(path))?.length ?? 0) > 1
    return hasTwin && !this.namesIn(parentOf(path)).has(nameOf(path)) ? null : statsAt(onDisk(this.#root, path))
  })

  readonly namesIn = memoize((folder: string): Set<string> => {
    if (!this.isFolder(folder)) return new Set()
    return new Set(unless(isMissing, () => readdirSync(onDisk(this.#root, folder))))
  })

  readonly #draftsIn = memoize(
    (folder: string): Set<string> => new Set(this.namesIn(folder).values().filter(isDraftName)),
  )

  /** Whether an earlier attempt left a draft of `path` in `folder`. */
  hasDraft(folder: string, path: string): boolean {
    const drafts = this.#draftsIn(folder)
    return drafts.size > 0 && drafts.has(draftName(path))
  }

  isFolder(path: string): boolean {
    return path === '' || this.stats(path)?.isDirectory() === true
  }
}
