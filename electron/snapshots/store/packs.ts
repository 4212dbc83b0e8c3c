import { createHash } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { failedWith } from '../../system/error-codes.ts'
import { newId } from '../../system/ids.ts'
import { syncFolder } from './durable-files.ts'
import { besidePack, packFolder } from './object-files.ts'
import { answerAt } from './object-reader.ts'
import type { GitObject } from './objects.ts'
import { asLines, gitInStore } from './run.ts'

const checksumBytes = 20

/** Where a repair leaves the packs that it has salvaged. */
export function damagedFolder(store: string): string {
  return join(store, 'damaged')
}

/** The objects that the store cannot give back byte for byte. Git stops at some damage, and the rest then count too. */
export async function missingFrom(store: string, objects: readonly GitObject[]): Promise<GitObject[]> {
  if (objects.length === 0) return []
  const options = { input: asLines(objects.map(({ id }) => id)), expect: [0, 128] }
  const { bytes: output } = await gitInStore(store, ['cat-file', '--buffer', '--batch'], options)
  let at = 0
  return objects.filter((object) => {
    const { type, bytes, end } = answerAt(output, at)
    at = end
    return type !== object.type || !bytes.equals(object.bytes)
  })
}

/** What a pack's index lists, and the bytes that each takes. A pack without one is what a crash left unfinished. */
export async function entriesOf(store: string, pack: string): Promise<{ id: string; bytes: number }[]> {
  const index = besidePack(pack, 'idx')
  if (!existsSync(index)) return []
  const { stdout } = await gitInStore(store, ['show-index'], { input: await readFile(index) })
  const entries = Array.from(stdout.matchAll(/^(\d+) (\w+)/gm), ([, offset, id]) => ({ id: id!, at: Number(offset) }))
  entries.sort((one, other) => one.at - other.at)
  const end = statSync(pack).size - checksumBytes
  return entries.map(({ id, at }, position) => ({ id, bytes: (entries[position + 1]?.at ?? end) - at }))
}

/** The type, then the size: four bits of it in the first byte and seven in each further one. */
function entryHeader({ type, bytes }: GitObject): Buffer {
  const header = []
  let byte = { commit: 0x10, tree: 0x20, blob: 0x30 }[type] | (bytes.length % 16)
  for (let rest = Math.floor(bytes.length / 16); rest > 0; rest = Math.floor(rest / 128)) {
    header.push(byte | 0x80)
    byte = rest % 128
  }
  return Buffer.from([...header, byte])
}

/** Stores many objects in one file, which git checks, indexes and syncs. */
export async function writePack(store: string, objects: readonly GitObject[]): Promise<void> {
  if (objects.length === 0) return
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1')
  header.writeUInt32BE(objects.length, 8)
  const entries = objects.flatMap((object) => [
    entryHeader(object),
    // Each result would otherwise hold on to a whole 16 KB chunk.
    deflateSync(object.bytes, { level: 1, chunkSize: Math.min(object.bytes.length + 64, 1 << 20) }),
  ])
  const body = Buffer.concat([header, ...entries])
  await storePack(store, Buffer.concat([body, createHash('sha1').update(body).digest()]))
}

/**
 * Has git index a pack away from the store's objects, where it would stop at a damaged copy of one of them, and would
 * keep a damaged pack of the same name. Answers with the pack's path.
 */
export async function storePack(store: string, input: Buffer): Promise<string> {
  const draft = join(store, 'drafts', newId())
  mkdirSync(draft)
  try {
    const env = { GIT_OBJECT_DIRECTORY: draft }
    const { stdout } = await gitInStore(store, ['index-pack', '--stdin'], { input, env })
    const pack = join(packFolder(store), `pack-${stdout.trim().slice(-40)}.pack`)
    for (const file of [pack, besidePack(pack, 'idx')]) renameSync(join(draft, 'pack', basename(file)), file)
    await syncFolder(packFolder(store))
    return pack
  } finally {
    rmSync(draft, { recursive: true, force: true })
  }
}

/**
 * Hard-links a repository's packs into the store, so that committed bytes need no second copy and yet outlive the
 * user's `git gc`. The `.keep` beside each marks an inode that is the user's.
 */
export async function linkPacks(store: string, source: string): Promise<void> {
  if (!existsSync(source)) return
  for (const index of readdirSync(source).filter((name) => /^pack-[0-9a-f]{40}\.idx$/.test(name))) {
    const from = join(source, index.slice(0, -'.idx'.length))
    const to = join(packFolder(store), index.slice(0, -'.idx'.length))
    if (existsSync(`${to}.idx`) || existsSync(join(damagedFolder(store), `${basename(to)}.pack`))) continue
    try {
      if (!existsSync(`${to}.pack`)) linkSync(`${from}.pack`, `${to}.pack`)
      writeFileSync(`${to}.keep`, '')
      // Git finds a pack by its index, so that comes last.
      linkSync(`${from}.idx`, `${to}.idx`)
    } catch (error) {
      // Another disk, another owner, or a pack that git has just replaced: the bytes are stored instead.
      if (!failedWith(error, 'EXDEV', 'EPERM', 'EACCES', 'ENOTSUP', 'EMLINK', 'ENOENT', 'EISDIR')) throw error
    }
  }
  await syncFolder(packFolder(store))
}
