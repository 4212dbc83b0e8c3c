import { type GitObject, looseLimit } from '../store/objects.ts'
import { missingFrom, writePack } from '../store/packs.ts'
import type { SoundPacks } from '../store/sound-packs.ts'

const fullBytes = 8 << 20
const fullCount = 2500
/** Above this, asking git whether it has the objects costs less than compressing them again. */
const worthAskingBytes = 1 << 20

/** The objects that a scan has found. Many go into packs as it runs; a few are handed to the host's thread. */
export class Batch {
  readonly packs: SoundPacks
  readonly #store: string
  readonly #objects = new Map<string, GitObject>()
  #bytes = 0
  /** One holds the lot that is being stored while the other fills. */
  #shelves: [filling: Buffer, storing: Buffer] | undefined
  #flushing = Promise.resolve()

  constructor(store: string, packs: SoundPacks) {
    this.packs = packs
    this.#store = store
  }

  get full(): boolean {
    return this.#bytes > fullBytes || this.#objects.size > fullCount
  }

  add(object: GitObject): void {
    this.#objects.set(object.id, { ...object, bytes: this.#shelve(object.bytes) })
    this.#bytes += object.bytes.length
  }

  /** Git stores one lot while the scan reads the next. A failure surfaces at the next `flush` or at `finish`. */
  async flush(): Promise<void> {
    await this.#flushing
    this.#flushing = missingFrom(this.#store, await this.#takeUnpacked()).then((missing) =>
      writePack(this.#store, missing),
    )
    this.#shelves?.reverse()
    void this.idle()
  }

  /** Resolves once nothing is being stored, well or not. */
  async idle(): Promise<void> {
    await Promise.allSettled([this.#flushing])
  }

  /** The objects that are still to be stored. */
  async finish(): Promise<GitObject[]> {
    await this.#flushing
    if (this.#objects.size <= looseLimit && this.#bytes <= worthAskingBytes) return this.#take()
    const missing = await missingFrom(this.#store, await this.#takeUnpacked())
    // A view would take its whole shelf along to the host's thread.
    if (missing.length <= looseLimit) return missing.map((object) => ({ ...object, bytes: Buffer.from(object.bytes) }))
    await writePack(this.#store, missing)
    return []
  }

  /** The buffers of a long scan would otherwise pile up until a full collection, and that memory is never given back. */
  #shelve(bytes: Uint8Array): Uint8Array {
    const end = this.#bytes + bytes.length
    if (this.#objects.size <= looseLimit || end > fullBytes) return bytes
    const [shelf] = (this.#shelves ??= [Buffer.allocUnsafeSlow(fullBytes), Buffer.allocUnsafeSlow(fullBytes)])
    shelf.set(bytes, this.#bytes)
    return shelf.subarray(this.#bytes, end)
  }

  async #takeUnpacked(): Promise<GitObject[]> {
    await this.packs.expect(this.#objects.size, this.#bytes)
    return this.#take().filter(({ id }) => !this.packs.has(id))
  }

  #take(): GitObject[] {
    const objects = [...this.#objects.values()]
    this.#objects.clear()
    this.#bytes = 0
    return objects
  }
}
