/** What the user does meanwhile passes no filter, so nothing is remembered over a pause as long as this. */
const lifeMs = 20

/** What need not be asked of the kernel again while a program makes many files in a row. It halves the monitor's work. */
export class Shortcuts {
  /** By thread. */
  readonly workingFolders = new Map<number, string>()
  /** The folders that were only just made, and the names in each that have been used since. */
  readonly #newFolders = new Map<string, Set<string>>()
  #since = 0
  #lastUse = 0

  /** Call it before each attempt is read. */
  expire(): void {
    const now = performance.now()
    if (now - this.#lastUse > lifeMs) this.forget()
    if (now - this.#since > lifeMs) this.workingFolders.clear()
    if (this.workingFolders.size === 0) this.#since = now
    this.#lastUse = now
  }

  forget(): void {
    this.workingFolders.clear()
    this.#newFolders.clear()
  }

  madeFolder(path: string): void {
    this.#newFolders.set(path, new Set())
  }

  /** True at most once for a path: nothing can be there yet, and no link lies on the way. */
  isUnused(path: string): boolean {
    const slash = path.lastIndexOf('/')
    const names = this.#newFolders.get(path.slice(0, slash))
    const name = path.slice(slash + 1)
    return names !== undefined && !names.has(name) && Boolean(names.add(name))
  }
}
