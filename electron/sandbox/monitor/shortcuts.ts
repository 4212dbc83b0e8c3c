/** What the user does meanwhile passes no filter, so nothing is remembered over a pause as long as this. */
const lifeMs = 20

/** What need not be asked of the kernel again while a program makes many files in a row. It halves the monitor's work. */
export class Shortcuts {
  /** By thread. */
  readonly workingFolders = new Map<number, string>()
  /** The folders that were only just made, and the names in each that have been used since; null if those are not known. */
  readonly #newFolders = new Map<string, Set<string> | null>()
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

  /** All that is in it was made by this program, and no link is among that or on the way. */
  isNew(folder: string): boolean {
    return this.#newFolders.has(folder)
  }

  /** Files were made in it until just now, without a look at each. */
  filled(folder: string): void {
    this.#newFolders.set(folder, null)
    this.#lastUse = performance.now()
  }

  /** True at most once for a path: nothing can be there yet, and no link lies on the way. */
  isUnused(path: string): boolean {
    const slash = path.lastIndexOf('/')
    const names = this.#newFolders.get(path.slice(0, slash))
    const name = path.slice(slash + 1)
    return Boolean(names && !names.has(name) && names.add(name))
  }
}
