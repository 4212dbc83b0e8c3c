import { createHash } from 'node:crypto'
import { createReadStream, type Stats } from 'node:fs'
import { readdir, readlink } from 'node:fs/promises'
import { failedWith } from '../../system/error-codes.ts'
import { statsOf } from '../../system/stats.ts'
import { absent, type PathState } from '../manifest.ts'
import { nameOf, onDisk, parentOf } from '../paths.ts'
import { gitObject } from '../store/objects.ts'

/** Null for what no snapshot would capture: a socket, a pipe, a device, or a file that cannot be read. */
export async function stateOnDisk(place: string | Buffer, stats: Stats | null): Promise<PathState | null> {
  if (!stats) return absent
  const mode = stats.mode & 0o7777
  if (stats.isDirectory()) return { kind: 'folder', mode }
  if (stats.isSymbolicLink()) return { kind: 'link', blob: gitObject('blob', await readlink(place, 'buffer')).id }
  if (!stats.isFile()) return null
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
  readonly #stats = new Map<string, Promise<Stats | null>>()
  readonly #spellings: Map<string, string[]>

  constructor(root: string, paths: readonly string[]) {
    this.#root = root
    this.#spellings = Map.groupBy(paths, folded)
  }

  stats(path: string): Promise<Stats | null> {
    const stats = this.#stats.get(path) ?? this.#look(path)
    this.#stats.set(path, stats)
    return stats
  }

  async isFolder(path: string): Promise<boolean> {
    return path === '' || (await this.stats(path))?.isDirectory() === true
  }

  async #look(path: string): Promise<Stats | null> {
    if (!(await this.isFolder(parentOf(path)))) return null
    // Where names ignore case, both sides of a rename from `a` to `A` would seem to be there.
    const hasTwin = (this.#spellings.get(folded(path))?.length ?? 0) > 1
    if (hasTwin && !(await readdir(onDisk(this.#root, parentOf(path)))).includes(nameOf(path))) return null
    return statsOf(onDisk(this.#root, path))
  }
}
