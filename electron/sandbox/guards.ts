import type { Written } from '../processes/writers.ts'
import { statOf } from '../snapshots/disk.ts'
import { onDisk } from '../snapshots/paths.ts'

/** Decides which of the paths that have no backup a sandbox must leave alone: all but the files that it wrote itself. */
export class Guards {
  readonly #root: string
  /** When the sandbox last wrote each. */
  readonly #own = new Map<string, number>()
  #lastCall = { paths: new Set<string>(), endedAt: 0 }

  constructor(root: string) {
    this.#root = root
  }

  noteCall({ paths, shared }: Written): void {
    this.#lastCall = { paths: new Set(paths).difference(new Set(shared)), endedAt: Date.now() + 1 }
  }

  /** A build must be able to replace its own large output. Once anything else has touched that, it may be the user's. */
  among(irreplaceable: readonly string[]): string[] {
    const { paths, endedAt } = this.#lastCall
    const isOwn = (path: string): boolean => {
      if (paths.has(path)) this.#own.set(path, endedAt)
      const writtenAt = this.#own.get(path)
      const stats = writtenAt && statOf(onDisk(this.#root, path))
      return Boolean(stats && stats.isFile() && stats.ctimeMs <= writtenAt)
    }
    return irreplaceable.filter((path) => !isOwn(path)).map((path) => `${this.#root}/${path}`)
  }
}
