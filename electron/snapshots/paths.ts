import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { sep } from 'node:path'

// A file's name is bytes. A byte that is no part of valid UTF-8 is held as a lone surrogate, U+DC80 to U+DCFF,
// which no valid name contains and which survives JSON.
const strayByteBase = 0xdc00

export function pathFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString()
  let path = ''
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)))
    path += length ? bytes.toString('utf8', at, at + length) : String.fromCharCode(strayByteBase + bytes.readUInt8(at))
    at += length ?? 1
  }
  return path
}

export function pathToBytes(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path)
  return Buffer.concat(
    Array.from(path, (character) =>
      character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) - strayByteBase),
    ),
  )
}

/** What to give `node:fs` for a workspace's path. */
export function onDisk(root: string, path: string): string | Buffer {
  const whole = path === '' ? root : root + sep + path
  return path.isWellFormed() ? whole : pathToBytes(whole)
}

const longestPathBytes = process.platform === 'win32' ? 32_000 : process.platform === 'darwin' ? 1023 : 4095

/**
 * Whether the system could not name the path, or a draft beside it. Every root counts as long, so that a project and
 * its worktrees leave out the same paths.
 */
export function isTooLong(root: string, path: string): boolean {
  if (3 * (root.length + path.length) + 256 <= longestPathBytes) return false
  return Math.max(Buffer.byteLength(root), 224) + Buffer.byteLength(path) + 32 > longestPathBytes
}

/** The workspace's root is the empty path. */
export function childOf(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')))
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1)
}

/** The folders that lead to `path`, outermost first, without the root. */
export function ancestorsOf(path: string): string[] {
  const folders = []
  for (let slash = path.indexOf('/'); slash !== -1; slash = path.indexOf('/', slash + 1))
    folders.push(path.slice(0, slash))
  return folders
}

export function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`)
}

/** Puts a folder before what it holds. */
export function byPath(one: { readonly path: string }, other: { readonly path: string }): number {
  return one.path < other.path ? -1 : Number(one.path > other.path)
}

/** The name of the writer's draft of `path`. It is the same every time, so a second attempt finds the first one's. */
export function draftName(path: string): string {
  return `.pleach-${hash('sha1', pathToBytes(path)).slice(0, 16)}.tmp`
}

export function isDraftName(name: string): boolean {
  return /^\.pleach-[0-9a-f]{16}\.tmp$/.test(name)
}
