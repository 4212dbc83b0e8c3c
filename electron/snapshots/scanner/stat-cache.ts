import { hash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, type Stats, writeFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { dirname, join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { newId } from '../../system/ids.ts'
import { dayMs } from '../../system/time.ts'
import { statOf } from '../disk.ts'
import { childOf } from '../paths.ts'
import { type Folder, isLeaf } from './entries.ts'

interface Contents {
  readonly savedAt: number
  /** The stamps of the store's packs that were found whole. */
  readonly packs: readonly string[]
  readonly paths: string
  readonly ids: string
  readonly facts: Float64Array
}

/** Part of the digest, so that a file of another layout counts as damaged. */
const format = 'stat cache 1'
const idLength = 40
const factsEach = 4
/** A loss of power may keep a write's times and lose its bytes, for as long as the system holds writes back. */
const writeBackMs = 5 * 60_000
const unusedMs = 30 * dayMs

const digestOf = (body: Buffer): Buffer => Buffer.from(hash('sha1', format + hash('sha1', body)))

/** Named for the folder and not for its path, so that it follows a rename. */
export function statCacheFile(store: string, identity: string): string {
  return join(store, 'stat-caches', hash('sha1', identity))
}

/**
 * Which bytes each file of a workspace had when its stats were so. That stays true whatever happens later, so the
 * cache may be of any age. It says nothing of what the store holds.
 */
export class StatCache {
  readonly packs: readonly string[]
  readonly files: number
  readonly bytes: number = 0
  readonly #contents: Contents
  readonly #places = new Map<string, number>()
  readonly #changedBefore: number

  private constructor(contents: Contents) {
    const { savedAt, packs, paths, facts } = (this.#contents = contents)
    this.packs = packs
    this.files = facts.length / factsEach
    for (const [place, path] of paths.split('\0', this.files).entries()) {
      this.#places.set(path, place)
      this.bytes += facts[place * factsEach + 1]!
    }
    this.#changedBefore = Date.now() - uptime() * 1000 > savedAt ? savedAt - writeBackMs : Infinity
  }

  /** Null if it is missing, unreadable or damaged, which costs only the time to read the files. */
  static load(file: string): StatCache | null {
    try {
      const bytes = readFileSync(file)
      const body = bytes.subarray(idLength)
      return digestOf(body).equals(bytes.subarray(0, idLength)) ? new StatCache(deserialize(body) as Contents) : null
    } catch {
      return null
    }
  }

  /** The blob of a file that is as it was. */
  idOf(path: string, { ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
    const place = this.#places.get(path)
    if (place === undefined || ctimeMs >= this.#changedBefore) return undefined
    const { facts, ids } = this.#contents
    const at = place * factsEach
    const isSame = facts[at] === ino && facts[at + 1] === size && facts[at + 2] === mtimeMs && facts[at + 3] === ctimeMs
    return isSame ? ids.slice(place * idLength, (place + 1) * idLength) : undefined
  }
}

/** It is not synced: its digest shows what a crash leaves of it. */
export function saveStatCache(store: string, file: string, top: Folder, packs: readonly string[]): void {
  const [paths, ids, facts] = [[] as string[], [] as string[], [] as number[]]
  const folders = [top]
  for (const folder of folders) {
    for (const [name, entry] of folder.entries) {
      if (entry.kind === 'folder') folders.push(entry)
      // A file that was read just after a write may have been written again, with the same times.
      if (!isLeaf(entry) || entry.recent) continue
      paths.push(childOf(folder.path, name))
      ids.push(entry.id)
      facts.push(entry.ino, entry.size, entry.modified, entry.changed)
    }
  }
  const contents = { packs, paths: paths.join('\0'), ids: ids.join(''), facts: Float64Array.from(facts) }
  const body = serialize({ ...contents, savedAt: Date.now() } satisfies Contents)
  const draft = join(store, 'drafts', newId())
  try {
    writeFileSync(draft, Buffer.concat([digestOf(body), body]))
    mkdirSync(dirname(file), { recursive: true })
    renameSync(draft, file)
  } finally {
    rmSync(draft, { force: true })
  }
  // Those of folders that were deleted behind Pleach's back.
  for (const other of readdirSync(dirname(file)).map((name) => join(dirname(file), name)))
    if ((statOf(other)?.mtimeMs ?? Infinity) < Date.now() - unusedMs) rmSync(other, { force: true })
}
