/** Long enough for any operation to get from a snapshot to the ref that keeps it. */
const graceMs = 15 * 60_000

/** What clean-up must spare although no ref keeps it. */
export class Pins {
  /** By tracker. It stores only what changed, so it builds on its latest snapshot for as long as it lives. */
  readonly latest = new Map<object, string>()
  readonly #recent = new Map<string, number>()

  add(id: string): void {
    this.#recent.set(id, Date.now())
  }

  remove(id: string): void {
    this.#recent.delete(id)
  }

  all(): string[] {
    for (const [id, since] of this.#recent) if (Date.now() - since >= graceMs) this.remove(id)
    return [...this.#recent.keys(), ...this.latest.values()]
  }
}
