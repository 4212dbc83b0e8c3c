import type { IPty } from '@lydell/node-pty'
import { SerializeAddon } from '@xterm/addon-serialize'
import { Terminal } from '@xterm/headless'

/** How many characters may wait for this screen, or for a window that reads slowly. */
const longestBacklog = 512 * 1024
const clearAll = '\x1bc'

/** What a shell has shown. Raw output moves the cursor by the width that it was written for, so it cannot be replayed. */
export class Screen {
  readonly #pty: IPty
  readonly #xterm: Terminal
  readonly #history = new SerializeAddon()
  readonly #readers = new Set<(text: string) => void>()
  #backlog = 0
  ended = false

  constructor(pty: IPty) {
    this.#pty = pty
    const { cols, rows } = pty
    this.#xterm = new Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true, logLevel: 'off' })
    this.#xterm.loadAddon(this.#history)
    pty.onData((text) => this.#show(text))
    pty.onExit(() => {
      this.ended = true
      for (const reader of this.#readers) reader('')
    })
  }

  /** Readers get a text only once the screen has it, so that a new reader neither misses nor repeats any. */
  #show(text: string): void {
    if ((this.#backlog += text.length) > longestBacklog) this.#pty.pause()
    this.#xterm.write(text, () => {
      if ((this.#backlog -= text.length) === 0) this.#pty.resume()
      for (const reader of this.#readers) reader(text)
    })
  }

  resize(columns: number, rows: number): void {
    this.#xterm.resize(columns, rows)
  }

  /** The screen and its history at the present size, then what follows, until the shell exits or `signal` aborts. */
  async *read(signal?: AbortSignal): AsyncGenerator<string, void> {
    /** Null when the reader needs the whole screen: at first, and once it has fallen behind. */
    let unread: string | null = null
    let wake = (): void => {}
    const reader = (text: string): void => {
      unread = unread === null || unread.length > longestBacklog ? null : unread + text
      wake()
    }
    this.#readers.add(reader)
    signal?.addEventListener('abort', () => wake())
    try {
      while (!signal?.aborted && (!this.ended || this.#backlog > 0 || unread !== '')) {
        const text: string = unread ?? clearAll + this.#history.serialize()
        unread = ''
        if (text === '') await new Promise<void>((resolve) => (wake = resolve))
        else yield text
      }
    } finally {
      this.#readers.delete(reader)
    }
  }
}
