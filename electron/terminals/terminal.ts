import { spawn, type IPty } from '@lydell/node-pty'
import { invocationOf, owned, type Exit, type Launch, type Launched } from '../processes/launch.ts'

/** Characters kept for a window that attaches later, and for one that reads too slowly. */
const keptOutput = 256 * 1024

// Requests for the cursor's place, the device's attributes or its colours. Replayed, their answers would be typed.
// oxlint-disable-next-line no-control-regex
const queries = /\x1b\[[>=?]?[\d;]*(?:[cn]|\$p)|\x1b\]\d+;(?:\d+;)?\?(?:\x07|\x1b\\)/g

export interface Size {
  readonly columns: number
  readonly rows: number
}

/** The user's shell on a pseudo-terminal, which outlives the windows that show it. */
export class Terminal {
  readonly directory: string
  /** Resolves once the shell and all that it started have ended. */
  readonly ended: Promise<void>
  readonly #launched: Launched
  readonly #pty: IPty
  readonly #readers = new Set<(text: string) => void>()
  #recent = ''
  #running = true

  constructor(place: Omit<Launch, 'command'>, size: Size) {
    this.directory = place.cwd
    const spec = { ...place, command: [process.platform === 'win32' ? 'powershell.exe' : place.env.SHELL || '/bin/sh'] }
    const { program, args, cwd, env } = invocationOf(spec)
    this.#pty = spawn(program, args, { name: 'xterm-256color', cols: size.columns, rows: size.rows, cwd, env })
    this.#pty.onData((text) => {
      this.#recent = latest(this.#recent + text)
      for (const reader of this.#readers) reader(text)
    })
    const exited = new Promise<Exit>((resolve) => {
      this.#pty.onExit(({ exitCode }) => resolve({ status: exitCode, how: `exited with status ${exitCode}` }))
    })
    this.#launched = owned(spec, this.#pty.pid, exited)
    this.ended = exited.then(() => {
      this.#running = false
      for (const reader of this.#readers) reader('')
      return this.#launched.end()
    })
  }

  get running(): boolean {
    return this.#running
  }

  async close(): Promise<void> {
    await Promise.all([this.#launched.end(), this.ended])
  }

  write(text: string): void {
    this.#pty.write(text)
  }

  resize({ columns, rows }: Size): void {
    this.#pty.resize(columns, rows)
  }

  /** The recent output, then what follows, until the shell exits or `signal` aborts. */
  async *read(signal?: AbortSignal): AsyncGenerator<string, void> {
    let unread = this.#recent.replace(queries, '')
    let news = Promise.withResolvers<void>()
    const wake = (): void => news.resolve()
    const reader = (text: string): void => {
      unread = latest(unread + text)
      wake()
    }
    this.#readers.add(reader)
    signal?.addEventListener('abort', wake)
    try {
      while (!signal?.aborted && (this.#running || unread !== '')) {
        if (unread === '') await news.promise
        news = Promise.withResolvers()
        const text = unread
        unread = ''
        if (text !== '') yield text
      }
    } finally {
      this.#readers.delete(reader)
      signal?.removeEventListener('abort', wake)
    }
  }
}

/** Cuts seldom, and at a line's start, so that output does not begin inside an escape sequence. */
function latest(text: string): string {
  if (text.length <= 2 * keptOutput) return text
  const tail = text.slice(-keptOutput)
  return tail.slice(tail.indexOf('\n') + 1)
}
