import { statSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { CommitRecord } from '../db/commits.ts'
import type { Background } from '../system/background.ts'
import type { Home } from '../system/home.ts'

const beatMs = 250
// A busy host misses some beats. Nobody begins new work this soon after a crash.
const slackMs = 1000

/** A file whose time says until when turns were running, so that what is written after a crash joins none of them. */
export class Heartbeat {
  readonly #path: string

  constructor(home: Home) {
    this.#path = join(home.root, 'alive')
  }

  /** When the last host stopped running `turn`. Without a record of that, all until now may be the turn's. */
  endOf(turn: CommitRecord): number {
    const beat = statSync(this.#path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity
    return Math.max(beat, turn.createdAt) + slackMs
  }

  /** Beats while `isRunning`, until `leaving` aborts. */
  start(isRunning: () => boolean, background: Background, leaving: AbortSignal): void {
    const beat = (): void => background('Noting that Pleach is running', writeFile(this.#path, ''))
    const timer = setInterval(() => isRunning() && beat(), beatMs).unref()
    leaving.addEventListener('abort', () => clearInterval(timer))
    beat()
  }
}
