import { createHash, hash } from 'node:crypto'
import { closeSync, openSync, readFileSync, readSync, type Stats } from 'node:fs'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { statOf } from '../disk.ts'
import { makeWay, shouldMakeWay } from '../pace.ts'
import { besidePack, packFiles } from './object-files.ts'

const idBytes = 20
/** The start of an index in version 2. Then come, for each first byte, the number of ids up to it, and the ids. */
const signature = Buffer.from('ff744f6300000002', 'hex')
const idsAt = signature.length + 256 * 4
/** Reading an object back through git takes as long as checking this much of a pack. */
const bytesPerObject = 16_384

const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino} ${size} ${mtimeMs} ${ctimeMs}`

/** Whether all before a pack's last bytes has them as its SHA-1. */
async function hasChecksum(pack: string, size: number, checksum: Buffer): Promise<boolean> {
  const file = unless(isOutOfReach, () => openSync(pack, 'r'))
  if (file === undefined) return false
  const [sum, chunk] = [createHash('sha1'), Buffer.allocUnsafe(1 << 18)]
  try {
    for (let left = size - idBytes, count; left > 0; left -= count) {
      if (shouldMakeWay()) await makeWay()
      count = readSync(file, chunk, 0, Math.min(chunk.length, left), null)
      if (count === 0) return false
      sum.update(chunk.subarray(0, count))
    }
    const end = chunk.subarray(0, readSync(file, chunk, 0, idBytes, null))
    return end.equals(checksum) && sum.digest().equals(checksum)
  } finally {
    closeSync(file)
  }
}

function lists(index: Buffer, id: string): boolean {
  const start = Number.parseInt(id.slice(0, 8), 16)
  const countUpTo = (byte: number): number => (byte < 0 ? 0 : index.readUInt32BE(signature.length + byte * 4))
  for (let low = countUpTo((start >>> 24) - 1), high = countUpTo(start >>> 24); low < high;) {
    const middle = (low + high) >>> 1
    const at = idsAt + middle * idBytes
    const found = index.readUInt32BE(at)
    const whole = found === start ? index.toString('hex', at, at + idBytes) : null
    if (whole === id) return true
    if (whole === null ? found < start : whole < id) low = middle + 1
    else high = middle
  }
  return false
}

/**
 * Tells from their indexes what a store's undamaged packs hold. For many objects, checking a whole pack against its
 * checksum costs less than reading each of them back. It is good for one stay in the store's gate.
 */
export class SoundPacks {
  readonly #store: string
  readonly #checked: Set<string>
  readonly #opened = new Set<string>()
  readonly #indexes: Buffer[] = []
  #bytesToSpend = 0

  /** `checked` has the stamps of the packs that were found whole, and gets those that are now. */
  constructor(store: string, checked: Set<string>) {
    this.#store = store
    this.#checked = checked
  }

  has(id: string): boolean {
    return this.#indexes.some((index) => lists(index, id))
  }

  /** Opens as many packs as are worth it for these further objects, the cheapest first. */
  async expect(objects: number, bytes: number): Promise<void> {
    this.#bytesToSpend += objects * bytesPerObject + bytes
    const packs = packFiles(this.#store).flatMap((pack) => {
      if (!pack.endsWith('.pack') || this.#opened.has(pack)) return []
      const [stats, index] = [statOf(pack), statOf(besidePack(pack, 'idx'))]
      if (!stats || !index) return []
      return { pack, stats, cost: index.size + (this.#checked.has(stampOf(stats)) ? 0 : stats.size) }
    })
    for (const { pack, stats, cost } of packs.sort((one, other) => one.cost - other.cost)) {
      if (cost > this.#bytesToSpend) return
      this.#bytesToSpend -= cost
      this.#opened.add(pack)
      const index = unless(isOutOfReach, () => readFileSync(besidePack(pack, 'idx')))
      if (!index || index.length < idsAt + 2 * idBytes || !index.subarray(0, signature.length).equals(signature))
        continue
      if (hash('sha1', index.subarray(0, -idBytes)) !== index.toString('hex', index.length - idBytes)) continue
      const checksum = index.subarray(-2 * idBytes, -idBytes)
      if (!pack.endsWith(`${checksum.toString('hex')}.pack`) || !this.#checked.has(stampOf(stats))) {
        if (!(await hasChecksum(pack, stats.size, checksum))) continue
        this.#checked.add(stampOf(stats))
      }
      this.#indexes.push(index)
    }
  }
}

/** Those of the stamps that still belong to one of the store's packs. */
export function currentStamps(store: string, checked: ReadonlySet<string>): string[] {
  return packFiles(store)
    .flatMap((file) => statOf(file) ?? [])
    .map(stampOf)
    .filter((stamp) => checked.has(stamp))
}
