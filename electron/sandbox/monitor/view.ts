import { fstatSync, openSync, readFileSync, type Stats } from 'node:fs'
import { constants } from 'node:os'
import { posix } from 'node:path'
import { pathFromBytes, pathToBytes } from '../../snapshots/paths.ts'
import { checked, close, openat2, readlinkat } from '../../system/linux.ts'
import { Shortcuts } from './shortcuts.ts'

/** A path through no link, and what is there now. */
export interface Found {
  readonly path: string
  readonly stats: Stats | undefined
  /** It was asked for by this very path. */
  readonly isDirect?: boolean
}

const { ELOOP, ENOENT, ENOTDIR } = constants.errno
const pathOnly = 0o10000000
const noFollow = process.arch === 'arm64' ? 0o100000 : 0o400000
const [noLinks, inRoot] = [0x04n, 0x10n]
const how = BigUint64Array.of(BigInt(pathOnly | noFollow), 0n, noLinks | inRoot)
const mostLinks = 40
const text = Buffer.alloc(4096)
const here = -100

/** The disk as the processes of one mount namespace see it. */
export class View {
  readonly shortcuts = new Shortcuts()
  readonly #root: number

  constructor(pid: number) {
    this.#root = openSync(`/proc/${pid}/root`, pathOnly)
  }

  /** Where an absolute path leads for `thread`. A link at its very end is followed only with `follow`. */
  find(path: string, thread: number, follow: boolean): Found {
    if (!/\/\.{0,2}(\/|$)/.test(path)) {
      const stats = this.shortcuts.isUnused(path) ? undefined : this.#stat(path)
      if (stats !== 'link on the way' && !(follow && stats?.isSymbolicLink())) return { path, stats, isDirect: true }
    }
    const found = this.#walk(path, thread, follow)
    // It has been used now, under another name.
    this.shortcuts.isUnused(found.path)
    return found
  }

  close(): void {
    close(this.#root)
  }

  #walk(path: string, thread: number, follow: boolean): Found {
    const ahead = path.split('/').filter(Boolean)
    let [at, links] = ['/', 0]
    for (let name; (name = ahead.shift()) !== undefined;) {
      const next = posix.join(at, name)
      const isLink = (this.#stat(next) as Stats | undefined)?.isSymbolicLink()
      if (!isLink || (ahead.length === 0 && !follow)) at = next
      else {
        if (++links > mostLinks) checked('open', -ELOOP)
        const target = /^\/proc\/(thread-)?self$/.test(next) ? selfOf(thread, name) : readLink(`.${next}`, this.#root)
        if (target.startsWith('/')) at = '/'
        ahead.unshift(...target.split('/').filter(Boolean))
      }
    }
    return { path: at, stats: this.#stat(at) as Stats | undefined }
  }

  #stat(path: string): Stats | undefined | 'link on the way' {
    const fd = openat2(this.#root, pathToBytes(`${path}\0`), how, how.byteLength)
    if (fd === -ELOOP) return 'link on the way'
    if (fd === -ENOENT || fd === -ENOTDIR) return undefined
    // A link could hide behind a folder that is closed, or lie too deep to name.
    checked('openat2', fd)
    try {
      return fstatSync(fd)
    } finally {
      close(fd)
    }
  }
}

/** A process's and a thread's ids in their own namespace. */
export function innerIdsOf(thread: number): { process: number; thread: number } {
  const status = readFileSync(`/proc/${thread}/status`, 'latin1')
  return {
    process: Number(/^NStgid:.*\t(\d+)$/m.exec(status)?.[1]),
    thread: Number(/^NSpid:.*\t(\d+)$/m.exec(status)?.[1]),
  }
}

/** Where `/proc/self` or `/proc/thread-self` leads for another thread. */
function selfOf(thread: number, name: string): string {
  const ids = innerIdsOf(thread)
  return name === 'self' ? String(ids.process) : `${ids.process}/task/${ids.thread}`
}

export function readLink(path: string, folder = here): string {
  const length = checked('readlink', readlinkat(folder, pathToBytes(`${path}\0`), text, text.length))
  return pathFromBytes(text.subarray(0, length))
}
