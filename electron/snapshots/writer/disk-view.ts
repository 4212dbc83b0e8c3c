import { createHash } from 'node:crypto'
import { createReadStream, lstatSync, readdirSync, type Stats } from 'node:fs'
import { failedWith } from '../../system/error-codes.ts'
import { contentOf } from '../disk.ts'
import { absent, type PathState } from '../manifest.ts'
import { nameOf, onDisk, parentOf } from '../paths.ts'
import { gitObject } from '../store/objects.ts'

const streamedAboveBytes = 1 << 20

/** Unlike the scanner, the writer must not take what it may not see for absent. */
export function statsAt(place: string | Buffer): Stats | null {
  try {
    return lstatSync(place, { throwIfNoEntry: false }) ?? null
  } catch (error) {
    if (failedWith(error, 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')) return null
    throw error
  }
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
  readonly #stats = new Map<string, Stats | null>()
  readonly #spellings: Map<string, string[]>

  constructor(root: string, paths: readonly string[]) {
    this.#root = root
    this.#spellings = Map.groupBy(paths, folded)
  }

  stats(path: string): Stats | null {
    if (!this.#stats.has(path)) this.#stats.set(path, this.#look(path))
    return this.#stats.get(path) ?? null
  }

  isFolder(path: string): boolean {
    return path === '' || this.stats(path)?.isDirectory() === true
  }

  #look(path: string): Stats | null {
    if (!this.isFolder(parentOf(path))) return null
    // Where names ignore case, both sides of a rename from `a` to `A` would seem to be there.
    const hasTwin = (this.#spellings.get(folded(path))?.length ?? 0) > 1
    if (hasTwin && !readdirSync(onDisk(this.#root, parentOf(path))).includes(nameOf(path))) return null
    return statsAt(onDisk(this.#root, path))
  }
}
