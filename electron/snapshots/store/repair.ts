import { hash } from 'node:crypto'
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { promisify } from 'node:util'
import { inflate } from 'node:zlib'
import { writeDurably } from './durable-files.ts'
import { besidePack, idOfLoose, looseFiles, packFiles } from './object-files.ts'
import { ObjectReader } from './object-reader.ts'
import { damagedFolder, entriesOf, storePack } from './packs.ts'
import { refTargets, walk } from './reach.ts'
import { asLines, gitInStore } from './run.ts'

export interface Health {
  /** What is wrong that no repair has dealt with. */
  readonly damage: string | null
  /** The ids of the files and folders that backups need and the store lacks. */
  readonly missing: readonly string[]
}

const lostList = 'lost'

/** Reads all that is reachable. It is not `fsck`, which would also judge the user's history in the linked packs. */
export async function examine(store: string, needed: readonly string[], signal?: AbortSignal): Promise<Health> {
  const args = [...walk, '--missing=print', '--verify-objects', '--quiet']
  const { stdout, stderr } = await gitInStore(store, args, { input: asLines(needed), expect: [0, 1, 128], signal })
  // Git passes over a ref or a pack that it cannot read with no more than a warning.
  if (stderr !== '') return { damage: stderr.split('\n')[0]!, missing: [] }
  const input = asLines([...needed, ...(await refTargets(store))])
  const roots = await gitInStore(store, ['cat-file', '--buffer', '--batch-check=%(objectname)'], { input, signal })
  const missing = new Set((stdout + roots.stdout).match(/(?<=^\?)\w+|^\w+(?= missing$)/gm))
  const isKnown = missing.isSubsetOf(new Set(linesOf(join(store, lostList))))
  return {
    damage: isKnown ? null : `it lacks ${missing.size} of the files and folders it saved`,
    missing: [...missing],
  }
}

/** From now on, that these are missing does not count as damage. */
export function acceptLosses(store: string, ids: readonly string[]): Promise<void> {
  return writeDurably(store, join(store, lostList), asLines(ids))
}

/** Takes out all that git cannot read, and keeps all that it can. Afterwards an object is either whole or absent. */
export async function removeDamage(store: string): Promise<void> {
  await removeBrokenRefs(store)
  for (const file of looseFiles(store)) {
    const bytes = await readFile(file)
    const [content] = await Promise.allSettled([promisify(inflate)(bytes)])
    if (content.status === 'rejected' || hash('sha1', content.value) !== idOfLoose(file)) rmSync(file)
  }
  for (const pack of packFiles(store).filter((file) => file.endsWith('.pack'))) {
    const { exitCode } = await gitInStore(store, ['index-pack', '--verify', pack], { expect: [0, 1, 128] })
    if (exitCode !== 0) await salvage(store, pack)
  }
}

function linesOf(file: string): string[] {
  return existsSync(file) ? (readFileSync(file, 'utf8').match(/.+/g) ?? []) : []
}

/** What they kept is not at risk, since clean-up also spares what the database needs. */
async function removeBrokenRefs(store: string): Promise<void> {
  for (const ref of globSync('refs/kept/**', { cwd: store, withFileTypes: true })) {
    const file = join(ref.parentPath, ref.name)
    if (ref.isFile() && !/^[0-9a-f]{40}$/.test(linesOf(file)[0] ?? '')) rmSync(file)
  }
  const packed = join(store, 'packed-refs')
  await writeDurably(store, packed, asLines(linesOf(packed).filter((line) => /^[0-9a-f]{40} refs\/[!-~]+$/.test(line))))
}

/** The pack is replaced, never written to: its inode may be the user's. */
async function salvage(store: string, pack: string): Promise<void> {
  const bytes = await readFile(pack)
  // Where only the index is damaged, this makes it anew.
  const [whole] = await Promise.allSettled([storePack(store, bytes)])
  if (whole.status === 'fulfilled' && whole.value === pack) return

  const reader = new ObjectReader(store)
  const [listed] = await Promise.allSettled([entriesOf(store, pack)])
  const readable = []
  for (const { id } of listed.status === 'fulfilled' ? listed.value : []) {
    const [read] = await Promise.allSettled([reader.read(id)])
    if (read.status === 'fulfilled') readable.push(id)
  }
  await reader.close()
  const input = asLines(readable)
  const copy = await gitInStore(store, ['pack-objects', '--quiet', '--stdout', '--no-reuse-object'], { input })
  if ((await storePack(store, copy.bytes)) === pack) return
  // Git refuses to open a pack that was cut short, but it can unpack its beginning.
  await gitInStore(store, ['unpack-objects', '-q', '-r'], { input: bytes, expect: [0, 1, 128] })

  mkdirSync(damagedFolder(store), { recursive: true })
  for (const extension of ['idx', 'rev', 'keep']) rmSync(besidePack(pack, extension), { force: true })
  renameSync(pack, join(damagedFolder(store), basename(pack)))
}
