import { hash } from 'node:crypto'

/** What the model last saw of each file, so that it cannot write over a change that it has not seen. */
export class SeenFiles {
  readonly #digests: Map<string, string>
  readonly #report: (path: string, digest: string) => void

  constructor(digests: Readonly<Record<string, string>>, report: (path: string, digest: string) => void) {
    this.#digests = new Map(Object.entries(digests))
    this.#report = report
  }

  note(path: string, bytes: Buffer): void {
    const digest = hash('sha256', bytes)
    this.#digests.set(path, digest)
    this.#report(path, digest)
  }

  hasChanged(path: string, bytes: Buffer): boolean {
    return this.#digests.has(path) && this.#digests.get(path) !== hash('sha256', bytes)
  }
}
