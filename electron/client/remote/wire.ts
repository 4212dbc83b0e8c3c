import type { Readable, Writable } from 'node:stream'

export const longestLine = 128 * 1024 * 1024

/** One connection, as lines of text. It may break at any byte. */
export class Wire {
  readonly #output: Writable
  readonly #lines: AsyncGenerator<string, void>
  readonly #hangUp: () => void
  /** Rises whenever anything arrives, even a part of a line. */
  arrivals = 0

  constructor(input: Readable, output: Writable, hangUp: () => void) {
    this.#output = output
    this.#lines = this.#split(input)
    this.#hangUp = hangUp
    // A break ends the lines, which is how its reader learns of it.
    for (const stream of [input, output]) stream.on('error', hangUp)
  }

  write(line: string): void {
    if (this.#output.writable) this.#output.write(`${line}\n`)
  }

  /** Null once the wire has broken. */
  async read(): Promise<string | null> {
    const { value } = await this.#lines.next().catch(() => ({ value: null }))
    return value ?? null
  }

  /** Hangs up once all that was written has left. */
  end(): void {
    this.#output.end()
  }

  cut(): void {
    this.#hangUp()
  }

  // Not `readline`, which would hand on the half of a line that a cut leaves, and has no limit.
  async *#split(input: Readable): AsyncGenerator<string, void> {
    let unfinished = ''
    const decoder = new TextDecoder()
    for await (const bytes of input as AsyncIterable<Buffer>) {
      this.arrivals++
      const lines = decoder.decode(bytes, { stream: true }).split('\n')
      lines[0] = unfinished + lines[0]
      unfinished = lines.pop()!
      yield* lines
      if (unfinished.length > longestLine) return
    }
  }
}

/** Null for a line that is no JSON object. */
export function parseLine(line: string | null): Record<string, unknown> | null {
  try {
    const value: unknown = JSON.parse(line ?? '')
    return typeof value === 'object' ? (value as Record<string, unknown> | null) : null
  } catch {
    return null
  }
}
