import { spawn, type IPty } from '@lydell/node-pty'
import { invocationOf, owned, type Exit, type Launch, type Launched } from '../processes/launch.ts'
import { onWindows, powerShell } from '../system/windows.ts'
import { Screen } from './screen.ts'

export interface Size {
  readonly columns: number
  readonly rows: number
}

/** The user's shell on a pseudo-terminal, which outlives the windows that show it. */
export class Terminal {
  readonly directory: string
  readonly screen: Screen
  readonly #launched: Launched
  readonly #pty: IPty

  constructor(place: Omit<Launch, 'command'>, { columns: cols, rows }: Size) {
    this.directory = place.cwd
    const spec = { ...place, command: [onWindows ? powerShell() : place.env.SHELL || '/bin/sh'] }
    const { program, args, cwd, env } = invocationOf(spec)
    this.#pty = spawn(program, args, { name: 'xterm-256color', cols, rows, cwd, env })
    this.screen = new Screen(this.#pty)
    const exited = new Promise<Exit>((resolve) => {
      this.#pty.onExit(({ exitCode: status }) => resolve({ status, how: `exited with status ${status}` }))
    })
    this.#launched = owned(spec, this.#pty.pid, exited)
    void exited.then(() => this.close())
  }

  get running(): boolean {
    return !this.screen.ended
  }

  /** Ends the shell and all that it started. */
  async close(): Promise<void> {
    // An interactive shell ignores SIGTERM, and leaves at a hang-up.
    await this.#launched.end(async () => this.running && this.#pty.kill())
    await this.#launched.exited
  }

  write(text: string): void {
    this.#pty.write(text)
  }

  resize({ columns, rows }: Size): void {
    this.screen.resize(columns, rows)
    this.#pty.resize(columns, rows)
  }
}
