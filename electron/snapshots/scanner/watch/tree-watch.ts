import { randomUUID } from 'node:crypto'
import { rmSync, writeFileSync } from 'node:fs'
import { sep } from 'node:path'
import { failedWith, isOutOfReach } from '../../../system/error-codes.ts'
import { identityOf, statOf } from '../../disk.ts'
import { childOf, draftName, isDraftName, nameOf, onDisk, parentOf } from '../../paths.ts'
import { folded } from './spelling.ts'
import type { OpenStream } from './streams.ts'
import { cookieTimeoutMs, type Watch, type Watched, type Watches, type WatchLimits } from '../watches.ts'

interface Interest {
  readonly key: string
  readonly onChange: (name: string) => void
}

/** After so many cookies in a row that never came, the disk is taken for one that sends no events, for a while. */
const mostSilences = 3
const restMs = 10 * 60_000

/** One workspace's recursive watch, which hands each event to those who asked for its folder. */
export class TreeWatch implements Watches {
  losses = 0
  readonly isLoose = true
  readonly #open: OpenStream
  readonly #limits: WatchLimits
  /** By the folder's path from the root, folded. */
  readonly #interests = new Map<string, Set<Interest>>()
  #stream: { readonly root: string; readonly identity: string; readonly stop: () => void } | null = null
  #cookie: { readonly name: string; readonly resolve: () => void } | null = null
  #eventsSinceCookie = 0
  #silences = 0
  #restsUntil = 0

  constructor(open: OpenStream, limits: WatchLimits) {
    this.#open = open
    this.#limits = limits
  }

  add(folder: string | Buffer, onChange: (name: string) => void): Watch | null {
    // No event could spell a name that is not text.
    if (!this.#stream || typeof folder !== 'string') return null
    const key = folded(folder.slice(this.#stream.root.length + 1).replaceAll(sep, '/'))
    const interest = { key, onChange }
    this.#interests.set(key, (this.#interests.get(key) ?? new Set<Interest>()).add(interest))
    return interest
  }

  remove(watch: Watch | null): void {
    if (!watch) return
    const interest = watch as Interest
    const others = this.#interests.get(interest.key)
    others?.delete(interest)
    if (others?.size === 0) this.#interests.delete(interest.key)
  }

  async settle({ root, files }: Watched): Promise<void> {
    const stats = statOf(root)
    const identity = stats ? identityOf(stats) : ''
    // The stream of macOS stays with the path, and that of Windows with the folder.
    if (this.#stream && (this.#stream.root !== root || this.#stream.identity !== identity)) this.close()
    if (!this.#stream && stats && files >= (this.#limits.treeFromFiles ?? 0) && Date.now() >= this.#restsUntil)
      this.#start(root, identity)
    if (this.#stream) await this.#awaitCookie(root)
    // Under load, macOS delivers events after a cookie that was written later.
    if (this.#eventsSinceCookie >= this.#limits.burst) this.losses++
    this.#eventsSinceCookie = 0
  }

  close(): void {
    this.#stream?.stop()
    this.#stream = null
    this.#lose()
  }

  #start(root: string, identity: string): void {
    let isOpen = true
    const stop = this.#open(root, {
      changed: (path, how) => isOpen && this.#hear(path, how?.ifFile),
      lost: () => isOpen && this.#lose(),
      broke: () => isOpen && this.close(),
    })
    if (!stop) return this.#rest()
    this.#stream = {
      root,
      identity,
      stop() {
        isOpen = false
        stop()
      },
    }
    // Nothing is known of the time before.
    this.losses++
  }

  #rest(): void {
    this.close()
    this.#restsUntil = Date.now() + restMs
  }

  /** Events keep their order only within a stream, so the cookie lies in the workspace: in `.git`, where few look. */
  async #awaitCookie(root: string): Promise<void> {
    const name = draftName(randomUUID())
    const place = onDisk(root, childOf(statOf(onDisk(root, '.git'))?.isDirectory() ? '.git' : '', name))
    try {
      writeFileSync(place, '', { flag: 'wx' })
      rmSync(place, { force: true, maxRetries: 3 })
    } catch (error) {
      if (isOutOfReach(error) || failedWith(error, 'EROFS', 'ENOSPC', 'EDQUOT')) return this.#rest()
      throw error
    }
    const { promise, resolve } = Promise.withResolvers<void>()
    this.#cookie = { name, resolve }
    const timer = setTimeout(() => (++this.#silences < mostSilences ? this.close() : this.#rest()), cookieTimeoutMs)
    await promise
    clearTimeout(timer)
    this.#cookie = null
  }

  #hear(path: string, ifFile = false): void {
    const name = nameOf(path)
    if (name === this.#cookie?.name) {
      this.#silences = 0
      this.#cookie.resolve()
    }
    if (isDraftName(name) || (ifFile && this.#interests.has(folded(path)))) return
    // A folder that nobody asked for is left out, or is new: then its parent has an event, and it is listed after this.
    const interests = this.#interests.get(folded(parentOf(path)))
    if (interests) this.#eventsSinceCookie++
    for (const { onChange } of interests ?? []) onChange(name)
  }

  #lose(): void {
    this.losses++
    this.#cookie?.resolve()
  }
}
