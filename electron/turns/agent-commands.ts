import type { RouteRequest } from '../agents/turn.ts'
import type { Watch } from '../sandbox/watch.ts'

export interface Command extends RouteRequest {
  readonly callId: string
}

/** `within` is the tag of the agent's own watch. */
interface Openers {
  confine(latest: () => Command, within?: number): Promise<Watch>
  observe(command: Command, within?: number): Promise<Watch | null>
}

/**
 * The watches of the commands that Pleach runs for another agent. Its whole turn is one write, so they stay open until
 * that ends, and the sandboxed ones share a watch.
 */
export class AgentCommands {
  readonly #openers: Openers
  readonly #byCall = new Map<string, Promise<Watch | null>>()
  readonly #unclosed = new Set<Promise<Watch | null>>()
  readonly #git: string[] = []
  #confined: Promise<Watch> | undefined
  #latest: Command | undefined
  /** A command outside may have made a repository or a hook, of which the open watch knows nothing. */
  #isOutdated = false
  #missed = false

  constructor(openers: Openers) {
    this.#openers = openers
  }

  open(command: Command, within?: number): Promise<Watch | null> {
    const opening = command.sandboxed ? this.#confine(command, within) : this.#openers.observe(command, within)
    this.#isOutdated = !command.sandboxed
    this.#byCall.set(command.callId, opening)
    this.#unclosed.add(opening)
    return opening
  }

  watchOf(callId: string): Promise<Watch | null> | undefined {
    return this.#byCall.get(callId)
  }

  /** Their writes are on the agent's own list, unless one was `missed`. */
  async close(): Promise<{ git: string[]; missed: boolean }> {
    await Promise.all([...this.#unclosed].map((opening) => this.#close(opening)))
    return { git: this.#git, missed: this.#missed }
  }

  #confine(command: Command, within?: number): Promise<Watch> {
    this.#latest = command
    const earlier = this.#confined
    if (earlier && !this.#isOutdated) return earlier
    const opening = this.#close(earlier).then(() => this.#openers.confine(() => this.#latest!, within))
    // Its command is told why, and the next one tries again.
    opening.catch(() => (this.#isOutdated = true))
    return (this.#confined = opening)
  }

  async #close(opening: Promise<Watch | null> | undefined): Promise<void> {
    if (!opening || !this.#unclosed.delete(opening)) return
    // Nothing has run under a watch that never opened.
    const watch = await opening.catch(() => undefined)
    const seen = await watch?.close()
    if (watch !== undefined && !seen?.written) this.#missed = true
    this.#git.push(...(seen?.git ?? []))
  }
}
