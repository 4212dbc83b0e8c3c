import { lstat, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { isMissing } from '../../system/error-codes.ts'
import { syncFolder } from './durable-files.ts'
import type { Gate } from './gate.ts'
import { packFolder } from './packs.ts'
import { gitInStore } from './run.ts'

/** The size of a file that is the store's alone. A linked pack counts once the user's repository has let go of it. */
async function ownSize(path: string): Promise<number | null> {
  try {
    const { nlink, size } = await lstat(path)
    return nlink === 1 ? size : null
  } catch (error) {
    if (isMissing(error)) return null
    throw error
  }
}

async function looseObjects(store: string): Promise<string[]> {
  const objects = join(store, 'objects')
  const folders = (await readdir(objects)).filter((name) => /^[0-9a-f]{2}$/.test(name))
  const listed = folders.map(async (folder) =>
    (await readdir(join(objects, folder))).map((name) => join(objects, folder, name)),
  )
  return (await Promise.all(listed)).flat()
}

export async function storeBytes(store: string): Promise<number> {
  const packs = (await readdir(packFolder(store))).map((name) => join(packFolder(store), name))
  const sizes = await Promise.all([...packs, ...(await looseObjects(store))].map(ownSize))
  return sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0)
}

/** The files of the packs that are the store's alone, indexes first, and of any that a crash left unfinished. */
async function ownPackFiles(store: string): Promise<string[]> {
  const own = []
  for (const name of await readdir(packFolder(store))) {
    const path = join(packFolder(store), name)
    if (name.startsWith('tmp_')) own.push(path)
    if (!name.endsWith('.pack') || (await ownSize(path)) === null) continue
    const stem = path.slice(0, -'.pack'.length)
    await rm(`${stem}.keep`, { force: true })
    own.push(`${stem}.idx`, `${stem}.rev`, `${stem}.bitmap`, `${stem}.mtimes`, path)
  }
  return own
}

/** Packs what the refs, the store's own worktrees and `revisions` reach, but for what a linked pack holds. */
async function pack(store: string, revisions: readonly string[], signal?: AbortSignal): Promise<string[]> {
  const settings = ['-c', 'core.bigFileThreshold=16m', '-c', 'pack.windowMemory=64m', '-c', 'pack.threads=1']
  const roots = ['--revs', '--all', '--reflog', '--indexed-objects']
  const options = ['--quiet', '--non-empty', '--honor-pack-keep', '--delta-base-offset']
  const input = revisions.map((revision) => `${revision}\n`).join('')
  const args = [...settings, 'pack-objects', ...roots, ...options, 'objects/pack/pack']
  return (await gitInStore(store, args, { input, signal })).stdout.split('\n').filter(Boolean)
}

async function deleteUnfinishedPacks(store: string): Promise<void> {
  const names = (await readdir(packFolder(store))).filter((name) => name.startsWith('tmp_'))
  await Promise.all(names.map((name) => rm(join(packFolder(store), name), { force: true })))
}

export interface Collection {
  readonly store: string
  readonly gate: Gate
  /** The objects that are in use although no ref keeps them. */
  inUse(): string[]
  closeReader(): Promise<void>
  readonly signal?: AbortSignal
}

/**
 * Replaces the store's own files with a pack of what is still needed. Snapshots go on during the slow first pack. They
 * wait only while a second one takes in what they came to need meanwhile, and the old files go.
 */
export async function collectGarbage({ store, gate, inUse, closeReader, signal }: Collection): Promise<void> {
  const old = await gate.alone(async () => [...(await looseObjects(store)), ...(await ownPackFiles(store))])
  const refs = await gitInStore(store, ['for-each-ref', '--format=%(objectname)'])
  const roots = [...refs.stdout.split('\n').filter(Boolean), ...inUse()]
  const first = await pack(store, roots, signal).catch(async (error: unknown) => {
    await gate.alone(() => deleteUnfinishedPacks(store))
    throw error
  })
  await gate.alone(async () => {
    const packs = [...first, ...(await pack(store, [...inUse(), ...roots.map((id) => `^${id}`)]))]
    await syncFolder(packFolder(store))
    await closeReader()
    // A pack is named for its content, so a new one may be an old one.
    const stale = old.filter((path) => !packs.some((name) => path.includes(`pack-${name}.`)))
    await Promise.all(stale.map((path) => rm(path, { force: true })))
    await gitInStore(store, ['pack-refs', '--all'])
  })
}
