import { rmSync } from 'node:fs'
import { basename } from 'node:path'
import { sumBy } from 'es-toolkit'
import { freeBytes } from '../../system/folders.ts'
import type { Store } from '../store.ts'
import { syncFolder } from './durable-files.ts'
import { besidePack, idOfLoose, looseFiles, ownSize, packFiles, packFolder } from './object-files.ts'
import { entriesOf } from './packs.ts'
import { reachable, refTargets } from './reach.ts'
import { asLines, gitInStore } from './run.ts'

/** A loose object or a pack, with the ids that it holds and the bytes of those that are still needed or not. */
interface Holder {
  readonly file: string
  readonly ids: readonly string[]
  readonly liveBytes: number
  readonly deadBytes: number
}

const blockBytes = 4096

async function holderOf(store: string, file: string, live: ReadonlyMap<string, string>): Promise<Holder> {
  const size = ownSize(file) ?? 0
  const entries = file.endsWith('.pack') ? await entriesOf(store, file) : [{ id: idOfLoose(file), bytes: size }]
  const liveBytes = sumBy(entries, ({ id, bytes }) => (live.has(id) ? bytes : 0))
  const deadBytes = sumBy(entries, ({ bytes }) => bytes) - liveBytes
  return { file, ids: entries.map(({ id }) => id), liveBytes, deadBytes }
}

function deleteUnfinishedPacks(store: string): void {
  for (const file of packFiles(store)) if (basename(file).startsWith('tmp_')) rmSync(file, { force: true })
}

/** Leaves out what a linked pack holds. No pack is large, so rewriting one never takes much room. */
async function pack(store: string, lines: Iterable<string>, signal?: AbortSignal): Promise<string[]> {
  const settings = ['-c', 'core.bigFileThreshold=16m', '-c', 'pack.windowMemory=64m', '-c', 'pack.threads=1']
  const options = ['--quiet', '--non-empty', '--honor-pack-keep', '--delta-base-offset', '--max-pack-size=64m']
  const args = [...settings, 'pack-objects', ...options, 'objects/pack/pack']
  const { stdout } = await gitInStore(store, args, { input: asLines(lines), signal })
  await syncFolder(packFolder(store))
  return stdout.match(/\w+/g)?.map((name) => `pack-${name}.pack`) ?? []
}

/** Takes the first holders whose live objects fit on the disk a second time, with some room left for others. */
function takeLot(store: string, holders: Holder[]): Holder[] {
  let room = freeBytes(store) * 0.9 - 4 * blockBytes
  const beyond = holders.findIndex(({ liveBytes }) => liveBytes > 0 && (room -= liveBytes) < 0)
  return holders.splice(0, beyond < 0 ? holders.length : beyond)
}

/**
 * Replaces the store's own files with packs of what is still needed, a lot at a time where room is short. Snapshots go
 * on meanwhile, and wait only while a lot's files go. Answers with the unneeded bytes that there was no room to part
 * from the needed ones.
 */
export async function collectGarbage(owner: Store, needed: readonly string[], signal?: AbortSignal): Promise<number> {
  const { directory: store, gate, pins } = owner
  const inUse = (): string[] => [...needed, ...pins.all()]
  const files = await gate.alone(async () => {
    deleteUnfinishedPacks(store)
    const packs = packFiles(store).filter((file) => file.endsWith('.pack') && ownSize(file) !== null)
    for (const file of packs) rmSync(besidePack(file, 'keep'), { force: true })
    return [...looseFiles(store), ...packs]
  })
  const roots = [...(await refTargets(store)), ...inUse()]
  const live = await reachable(store, roots, signal)
  const holders = []
  for (const file of files) holders.push(await holderOf(store, file, live))
  holders.sort((one, other) => one.liveBytes - other.liveBytes)

  // A pack is named for its content, so a new one may be an old one.
  const newPacks = new Set<string>()
  for (let lot; (lot = takeLot(store, holders)).length > 0;) {
    const held = new Set(lot.flatMap(({ ids }) => ids))
    const lines = live.entries().flatMap(([id, line]) => (held.has(id) ? [line] : []))
    const names = await pack(store, lines, signal).catch(async (error: unknown) => {
      await gate.alone(async () => deleteUnfinishedPacks(store))
      throw error
    })
    for (const name of names) newPacks.add(name)
    await gate.alone(async () => {
      const since = await reachable(store, [...inUse(), ...roots.map((id) => `^${id}`)])
      const revived = since.entries().flatMap(([id, line]) => (held.has(id) && !live.has(id) ? [line] : []))
      for (const name of await pack(store, revived)) newPacks.add(name)
      await owner.deleteFiles(lot.flatMap(({ file }) => (newPacks.has(basename(file)) ? [] : filesOf(file))))
    })
  }
  if (holders.length === 0) await gate.alone(() => gitInStore(store, ['pack-refs', '--all']))
  return sumBy(holders, ({ deadBytes }) => deadBytes)
}

/** Git finds a pack by its index, so that goes first. */
function filesOf(file: string): string[] {
  const companions = file.endsWith('.pack') ? ['idx', 'rev', 'bitmap', 'mtimes'] : []
  return [...companions.map((extension) => besidePack(file, extension)), file]
}
