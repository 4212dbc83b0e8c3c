import { type FSWatcher, mkdirSync, unlinkSync, watch, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { failedWith, isOutOfReach } from '../../../system/error-codes.ts'
import { pathFromBytes } from '../../paths.ts'
import { cookieTimeoutMs, type Watch, type Watches, type WatchLimits } from '../watches.ts'

/** All of this thread's folder watches, on Linux. They share one queue in the kernel, and so its order and its overflows. */
export class FolderWatches implements Watches {
  losses = 0
  readonly isLoose = false
  readonly #limits: WatchLimits
  readonly #cookieFolder: string
  readonly #cookies = new Map<string, () => void>()
  readonly #open = new Set<FSWatcher>()
  readonly #cookieWatch: FSWatcher | null
  #cookieCount = 0
  #eventsAtOnce = 0

  constructor(cookieFolder: string, limits: WatchLimits) {
    this.#limits = limits
    this.#cookieFolder = cookieFolder
    mkdirSync(cookieFolder, { recursive: true })
    this.#cookieWatch = limits.folders > 0 ? this.#watch(cookieFolder, (name) => this.#cookies.get(name)?.()) : null
  }

  add(folder: string | Buffer, onChange: (name: string) => void): FSWatcher | null {
    if (!this.#cookieWatch || this.#open.size >= this.#limits.folders) return null
    const watcher = this.#watch(folder, (name) => {
      if (this.#countEvent()) onChange(name)
    })
    if (watcher) this.#open.add(watcher)
    return watcher
  }

  remove(added: Watch | null): void {
    if (!added) return
    const watcher = added as FSWatcher
    watcher.close()
    this.#open.delete(watcher)
  }

  async settle(): Promise<void> {
    if (!this.#cookieWatch) return
    const name = `cookie-${++this.#cookieCount}`
    writeFileSync(join(this.#cookieFolder, name), '')
    unlinkSync(join(this.#cookieFolder, name))
    const { promise, resolve } = Promise.withResolvers<void>()
    this.#cookies.set(name, resolve)
    const timer = setTimeout(() => this.#lose(), cookieTimeoutMs)
    await promise
    clearTimeout(timer)
    this.#cookies.delete(name)
  }

  #watch(folder: string | Buffer, onChange: (name: string) => void): FSWatcher | null {
    try {
      return watch(folder, { encoding: 'buffer' }, (_, name) => {
        if (name) onChange(pathFromBytes(name))
        else this.#lose()
      }).on('error', () => this.#lose())
    } catch (error) {
      if (failedWith(error, 'ENOSPC', 'EMFILE', 'ENFILE', 'ENOMEM') || isOutOfReach(error)) return null
      throw error
    }
  }

  /** Node does not report an overflow, but it drains the queue in one go, so a full queue arrives as a burst. */
  #countEvent(): boolean {
    if (this.#eventsAtOnce++ === 0) setImmediate(() => (this.#eventsAtOnce = 0))
    // Each that is dropped counts, since a walk may have begun and ended since the first.
    if (this.#eventsAtOnce >= this.#limits.burst) this.#lose()
    return this.#eventsAtOnce < this.#limits.burst
  }

  #lose(): void {
    this.losses++
    for (const resolve of this.#cookies.values()) resolve()
  }
}
