import { watch } from 'node:fs'
import { createRequire } from 'node:module'
import { win32 } from 'node:path'
import { once } from 'es-toolkit'
import { failedWith, isOutOfReach, unless } from '../../../system/error-codes.ts'
import { folded } from './spelling.ts'

export interface Listener {
  /** `path` is from the root, with slashes. `ifFile` marks an event that says nothing if the path is a folder. */
  changed(path: string, how?: { ifFile: boolean }): void
  /** Events were dropped. */
  lost(): void
  /** No more will come. */
  broke(): void
}

/** Begins to watch a whole tree, and answers with the way to stop. Null if it cannot. */
export type OpenStream = (root: string, listener: Listener) => (() => void) | null

export interface FsEvents {
  watch(root: string, onEvent: (path: string, flags: number) => void): () => Promise<void>
}

/** FSEvents' flags MustScanSubDirs, UserDropped, KernelDropped, EventIdsWrapped, Mount and Unmount. */
const mustWalk = 0x01 | 0x02 | 0x04 | 0x08 | 0x40 | 0x80
const rootChanged = 0x20

/** Missing after `npm install --omit=optional`. */
const loadFsEvents = once(() =>
  unless(
    (error) => failedWith(error, 'MODULE_NOT_FOUND'),
    () => createRequire(import.meta.url)('fsevents') as FsEvents,
  ),
)

/**
 * macOS. Node's own watch will not do: libuv discards the notices of dropped events, and has one stream for all watches,
 * which forgets what it holds whenever one of them begins or ends.
 */
export function openFsEvents(root: string, listener: Listener, library = loadFsEvents()): ReturnType<OpenStream> {
  const depth = root.split('/').length
  const stop = library?.watch(root, (path, flags) => {
    const names = path.split('/')
    const isInside = folded(names.slice(0, depth).join('/')) === folded(root)
    if (flags & rootChanged) listener.broke()
    else if (flags & mustWalk || !isInside) listener.lost()
    else if (names.length > depth) listener.changed(names.slice(depth).join('/'))
  })
  return stop ? () => void stop() : null
}

/** Windows, through ReadDirectoryChangesW. */
export function openDirectoryChanges(root: string, listener: Listener): ReturnType<OpenStream> {
  const watcher = unless(
    // Some network drives and WSL's folders cannot be watched, and each says so in its own way.
    (error) => isOutOfReach(error) || (error instanceof Error && 'syscall' in error),
    () => watch(root, { recursive: true }, (kind, path) => hearDirectoryChange(listener, kind, path)),
  )
  watcher?.on('error', () => listener.broke())
  return watcher ? () => watcher.close() : null
}

export function hearDirectoryChange(listener: Listener, kind: 'rename' | 'change', path: string | null): void {
  // libuv has 4 KB for events, and reports their overflow as one without a name.
  if (!path) listener.lost()
  // It names the root itself, and without end, once that is deleted.
  else if (win32.isAbsolute(path)) listener.broke()
  // What is gone may be reported by its short name, such as LONGNA~1.TXT, which can no longer be looked up.
  else if (/(^|\\)[^\\.]{1,6}~\d+(\.[^\\.]{1,3})?(\\|$)/.test(path)) listener.lost()
  // A folder "changes" with each of its entries, and even by being listed.
  else listener.changed(path.replaceAll('\\', '/'), { ifFile: kind === 'change' })
}
