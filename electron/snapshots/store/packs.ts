import { createHash } from 'node:crypto'
import { existsSync, linkSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { failedWith } from '../../system/error-codes.ts'
import { syncFolder } from './durable-files.ts'
import type { GitObject } from './objects.ts'
import { gitInStore } from './run.ts'

export function packFolder(store: string): string {
  return join(store, 'objects', 'pack')
}

export async function missingFrom(store: string, objects: readonly GitObject[]): Promise<GitObject[]> {
  const input = objects.map(({ id }) => `${id}\n`).join('')
  const { stdout } = await gitInStore(store, ['cat-file', '--buffer', '--batch-check=%(objectname)'], { input })
  const answers = stdout.split('\n')
  return objects.filter(({ id }, index) => answers[index] !== id)
}

/** The type, then the size: four bits of it in the first byte and seven in each further one. */
function entryHeader({ type, bytes }: GitObject): Buffer {
  const header = []
  let byte = (type === 'tree' ? 0x20 : 0x30) | (bytes.length % 16)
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
  const input = Buffer.concat([body, createHash('sha1').update(body).digest()])
  await gitInStore(store, ['index-pack', '--stdin'], { input })
  await syncFolder(packFolder(store))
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
    if (existsSync(`${to}.idx`)) continue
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
