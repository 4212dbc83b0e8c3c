import { isDeepStrictEqual } from 'node:util'
import type { NoSandbox } from '../../shared/sandbox.ts'
import type { Environment } from '../system/environment.ts'
import { isWithin } from '../system/paths.ts'
import { probeSandbox, type Availability } from './availability.ts'

interface SupportNeeds {
  readonly environment: Environment
  /** The folders that agents write in, from which no program is taken. */
  writableFolders(): readonly string[]
  onChange(): void
}

/** How long a failed start counts although the probe passes. Then a command tries again. */
const failureHoldsMs = 60_000

/** Whether a sandbox can start on this machine. */
export class SandboxSupport {
  readonly #needs: SupportNeeds
  #known: Availability | null = null
  #probing: Promise<Availability> | null = null
  #failure: { readonly cause: NoSandbox; readonly until: number } | null = null

  constructor(needs: SupportNeeds) {
    this.#needs = needs
  }

  /** Remembers success. After a failure it probes again, so that a mend needs no restart. */
  async check(): Promise<Availability> {
    const [known, writable] = [this.#known, this.#needs.writableFolders()]
    if (known && 'program' in known && !writable.some((folder) => isWithin(folder, known.program))) return known
    this.#probing ??= this.#probe(writable).finally(() => (this.#probing = null))
    return this.#probing
  }

  /** Why no sandbox can start, or null where one can. */
  async lack(): Promise<NoSandbox | null> {
    const availability = await this.check()
    return 'problem' in availability ? availability : null
  }

  /** Takes the cause of a real start's failure. */
  failed(problem: string): void {
    const cause = { problem, remedy: 'Pleach tries again in a minute.' }
    this.#failure = { cause, until: Date.now() + failureHoldsMs }
    this.#learn(cause)
  }

  async #probe(writable: readonly string[]): Promise<Availability> {
    const found = await probeSandbox(await this.#needs.environment(), writable)
    const failure = this.#failure
    // Where the probe fails too, it knows the remedy.
    if ('problem' in found) this.#failure = null
    return this.#learn('program' in found && failure && Date.now() < failure.until ? failure.cause : found)
  }

  #learn(availability: Availability): Availability {
    const hasChanged = this.#known !== null && !isDeepStrictEqual(this.#known, availability)
    this.#known = availability
    if (hasChanged) this.#needs.onChange()
    return availability
  }
}
