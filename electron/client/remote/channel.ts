import { PleachError } from '../../../shared/errors.ts'
import { longestLine, parseLine, type Wire } from './wire.ts'

const beatMs = 5000
const silentBeats = 4
const confirmMs = 20
/** Streams wait while this many characters are unconfirmed, so that an answer is never far behind them. */
const windowSize = 1024 * 1024

/**
 * Delivers frames once each and in order, over one wire after another. Both ends count what has arrived, and keep what
 * they sent until the other's count covers it.
 */
export class Channel<Incoming, Outgoing> {
  readonly #deliver: (frame: Incoming) => void
  readonly #unconfirmed: string[] = []
  #unconfirmedSize = 0
  #confirmed = 0
  /** How many frames have been on any wire. */
  #written = 0
  #wire: Wire | null = null
  #room: PromiseWithResolvers<void> | null = null
  #closed = false
  received = 0

  constructor(deliver: (frame: Incoming) => void) {
    this.#deliver = deliver
  }

  /** The frames that cannot have arrived. */
  get unsent(): Outgoing[] {
    return this.#unconfirmed.slice(this.#written - this.#confirmed).map((line) => JSON.parse(line) as Outgoing)
  }

  send(frame: Outgoing): void {
    if (this.#closed) return
    const line = JSON.stringify(frame)
    if (line.length > longestLine) {
      throw new PleachError('LimitExceededError', `At most ${longestLine / 2 ** 20} MB pass between machines at once.`)
    }
    this.#unconfirmed.push(line)
    this.#unconfirmedSize += line.length
    if (!this.#wire) return
    this.#wire.write(line)
    this.#written++
  }

  /** Resolves when a stream may send more. */
  async room(): Promise<void> {
    while (!this.#closed && this.#unconfirmedSize > windowSize) await (this.#room ??= Promise.withResolvers()).promise
  }

  /** Goes on from the other end's count, until the wire breaks, falls silent, is replaced or carries nonsense. */
  async runOn(wire: Wire, theirCount: unknown): Promise<void> {
    this.#wire?.cut()
    this.#wire = null
    if (this.#closed || !this.#confirm(theirCount)) return wire.cut()
    this.#wire = wire
    for (const line of this.#unconfirmed) wire.write(line)
    this.#written = this.#confirmed + this.#unconfirmed.length

    const tellCount = (): void => wire.write(JSON.stringify({ received: this.received }))
    let [heard, silent] = [wire.arrivals, 0]
    // Counted in beats, so that a stall or a sleep of this process is not taken for the other's silence.
    const beat = setInterval(() => {
      silent = heard === wire.arrivals ? silent + 1 : 0
      heard = wire.arrivals
      if (silent >= silentBeats) wire.cut()
      else tellCount()
    }, beatMs)
    let confirming: NodeJS.Timeout | undefined
    try {
      while (true) {
        const frame = parseLine(await wire.read())
        if (!frame || this.#wire !== wire) return
        if (!('type' in frame)) {
          if (this.#confirm(frame.received)) continue
          return
        }
        this.received++
        confirming ??= setTimeout(() => {
          confirming = undefined
          tellCount()
        }, confirmMs)
        this.#deliver(frame as Incoming)
      }
    } finally {
      clearInterval(beat)
      clearTimeout(confirming)
      if (this.#wire === wire) this.#wire = null
      wire.cut()
    }
  }

  /** What was sent before still leaves, if there is a wire. */
  close(): void {
    this.#closed = true
    this.#wire?.end()
    this.#room?.resolve()
  }

  #confirm(count: unknown): boolean {
    if (typeof count !== 'number' || !Number.isInteger(count)) return false
    if (count < this.#confirmed || count > this.#written) return false
    for (const line of this.#unconfirmed.splice(0, count - this.#confirmed)) this.#unconfirmedSize -= line.length
    this.#confirmed = count
    this.#room?.resolve()
    this.#room = null
    return true
  }
}
