import { spawn, type IPty } from '@lydell/node-pty'
import { invocationOf, owned, type Exit, type Launch, type Launched } from '../processes/launch.ts'
import { onWindows } from '../processes/shell.ts'
import type { Screen } from './screen.ts'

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
  readonly #screen: Promise<Screen>
  #running = true

  constructor(place: Omit<Launch, 'command'>, { columns: cols, rows }: Size) {
    this.directory = place.cwd
    const spec = { ...place, command: [onWindows ? 'powershell.exe' : place.env.SHELL || '/bin/sh'] }
    const { program, args, cwd, env } = invocationOf(spec)
    this.#pty = spawn(program, args, { name: 'xterm-256color', cols, rows, cwd, env })
    // Loaded on demand, which keeps it out of the host's start-up.
    this.#screen = import('./screen.ts').then(({ Screen }) => new Screen(this.#pty))
    this.#pty.onData((text) => void this.#screen.then((screen) => screen.show(text)))
    const exited = new Promise<Exit>((resolve) => {
      this.#pty.onExit(({ exitCode: status }) => {
        this.#running = false
        void this.#screen.then((screen) => screen.end())
        resolve({ status, how: `exited with status ${status}` })
      })
    })
    this.#launched = owned(spec, this.#pty.pid, exited)
    this.ended = exited.then(() => this.#launched.end())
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
    void this.#screen.then((screen) => screen.resize(columns, rows))
    this.#pty.resize(columns, rows)
  }

  /** The screen and its history at the present size, then what follows, until the shell exits or `signal` aborts. */
  async *read(signal?: AbortSignal): AsyncGenerator<string, void> {
    yield* (await this.#screen).read(signal)
  }
}
