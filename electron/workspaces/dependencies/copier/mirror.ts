import { isUtf8 } from 'node:buffer'
import * as fs from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { CopyRecord } from '../../../db/dependencies.ts'
import { onDisk } from '../../../snapshots/paths.ts'
import { isMissing, unless } from '../../../system/error-codes.ts'
import { type Move, relocateLink, relocateText } from '../relocate.ts'
import { clone } from './clone.ts'
import { type Ledger, readLedger, writeLedger } from './ledger.ts'
import { type Entry, entryAt, list, type Listing } from './listing.ts'
import { rules } from './rules.ts'

export interface Copy {
  readonly folder: string
  readonly ledger: string
  readonly kind: CopyRecord['kind']
}

export interface Mirroring extends Copy {
  readonly source: string
  readonly moves: readonly Move[]
  /** Gives it a `.gitignore` that hides all of it. */
  readonly hidesItself: boolean
}

/** What the thread asks of the host, and tells it. */
export interface Overseer {
  /** Throws if there is no room. */
  reserve(files: number, bytes: number): Promise<void>
  alive(done: number, total: number): void
}

const blockBytes = 4096
const longestRewritten = 1024 * 1024
const longestCompared = 16 * 1024 * 1024
/** A file system's clock ticks coarsely, so a file this young can be written again under the same stamp. */
const tickMs = 20
const mostPasses = 3

/** Makes a folder a copy of its source, whatever it held before, by writing only what differs. */
export class Mirror {
  readonly #job: Mirroring
  readonly #overseer: Overseer
  readonly #ledger: Ledger
  #clones = false
  #listedAt = 0

  constructor(job: Mirroring, overseer: Overseer) {
    this.#job = job
    this.#overseer = overseer
    this.#ledger = readLedger(job.ledger)
  }

  /** False if the source would not hold still, so that the copy may mix two of its states. */
  async run(): Promise<boolean> {
    const { folder, ledger, hidesItself } = this.#job
    let wanted = this.#listSource()
    const files = [...wanted].filter(([, { type }]) => type === 'file')
    this.#clones = this.#canClone(files.find(([, { size }]) => size > 0)?.[0])
    const blocks = wanted.values().reduce((sum, { size }) => sum + Math.ceil(size / blockBytes), 0)
    await this.#overseer.reserve(files.length, this.#clones ? 0 : blocks * blockBytes)
    fs.mkdirSync(folder, { recursive: true })

    let isSettled = false
    for (let pass = 0; pass < mostPasses && !isSettled; pass++) {
      const copied = wanted
      const hasRead = this.#pass(copied)
      if (hasRead) wanted = this.#listSource()
      isSettled = !hasRead || areAlike(copied, wanted)
    }
    if (hidesItself) this.#write('.gitignore', Buffer.from('*\n'), 0o644)
    writeLedger(ledger, this.#ledger)
    return isSettled
  }

  #listSource(): Listing {
    const { source, kind } = this.#job
    this.#listedAt = Date.now()
    if (entryAt(source)?.type !== 'folder') throw new Error(`${source} has gone.`)
    return list(source, rules[kind].leftOut, () => this.#overseer.alive(0, 0))
  }

  #canClone(path: string | undefined): boolean {
    const probe = `${this.#job.ledger}.probe`
    const cloned = path !== undefined && clone(onDisk(this.#job.source, path), probe)
    fs.rmSync(probe, { force: true })
    return cloned
  }

  /** Answers whether it had to look into any of the source's files, which takes long enough for them to change. */
  #pass(wanted: Listing): boolean {
    const { folder, kind } = this.#job
    const held = list(folder, undefined, () => this.#overseer.alive(0, 0))
    for (const [path, { type }] of [...held].toReversed()) {
      if (wanted.get(path)?.type === type) continue
      fs.rmSync(onDisk(folder, path), { recursive: true, force: true })
      held.delete(path)
    }
    for (const path of this.#ledger.keys()) if (!held.has(path)) this.#ledger.delete(path)

    let [done, hasRead] = [0, false]
    for (const [path, entry] of wanted) {
      this.#overseer.alive(done++, wanted.size)
      const [noted, own] = [this.#ledger.get(path), held.get(path)]
      const isKnown = noted?.source === entry.stamp && noted.copy === own?.stamp
      const isNaming = entry.type === 'link' || rules[kind].naming?.test(path)
      if (entry.type === 'other' || (isKnown && !isNaming)) continue
      hasRead ||= !isKnown
      // What has gone meanwhile shows in the next listing.
      unless(isMissing, () => {
        this.#place(path, entry, own)
        const isYoung = entry.type !== 'folder' && entry.ctimeMs > this.#listedAt - tickMs
        this.#ledger.set(path, { source: isYoung ? '' : entry.stamp, copy: entryAt(onDisk(folder, path))!.stamp })
      })
    }
    return hasRead
  }

  #place(path: string, entry: Entry, own: Entry | undefined): void {
    const { source, folder, kind, moves } = this.#job
    const [from, to] = [onDisk(source, path), onDisk(folder, path)]
    if (entry.type === 'folder') return own ? undefined : fs.mkdirSync(to)
    if (entry.type === 'link') {
      const text = fs.readlinkSync(from)
      const relocated = relocateLink(text, join(source, path), moves)
      if (own && fs.readlinkSync(to) === relocated) return
      if (own) fs.unlinkSync(to)
      const isJunction =
        process.platform === 'win32' && entryAt(resolve(dirname(String(from)), text))?.type === 'folder'
      return fs.symlinkSync(relocated, to, isJunction ? 'junction' : 'file')
    }
    const bytes = rules[kind].naming?.test(path) && entry.size <= longestRewritten && fs.readFileSync(from)
    if (bytes && isUtf8(bytes) && !bytes.includes(0)) {
      const relocated = Buffer.from(relocateText(path, bytes.toString(), moves))
      if (!relocated.equals(bytes)) return this.#write(path, relocated, entry.mode)
    }
    // Reading both is several times cheaper than making a file. One with a second name would share its changes.
    const mayBeAlike = own?.size === entry.size && own.mode === entry.mode && entry.size <= longestCompared
    if (!mayBeAlike || fs.lstatSync(to).nlink > 1 || !fs.readFileSync(from).equals(fs.readFileSync(to))) {
      if (own) fs.unlinkSync(to)
      if (!this.#clones || !clone(from, to)) fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL)
    }
    const time = rules[kind].time ?? entry.mtimeMs / 1000
    fs.utimesSync(to, time, time)
  }

  #write(path: string, bytes: Buffer, mode: number): void {
    const to = onDisk(this.#job.folder, path)
    fs.rmSync(to, { force: true })
    fs.writeFileSync(to, bytes, { mode })
    this.#ledger.set(path, { source: '', copy: entryAt(to)!.stamp })
  }
}

function areAlike(one: Listing, other: Listing): boolean {
  return one.size === other.size && one.entries().every(([path, { stamp }]) => other.get(path)?.stamp === stamp)
}

/** Whether a copy holds nothing but what was copied, and what running it leaves. */
export function isUntouched({ folder, ledger: file, kind }: Copy, { alive }: Overseer): boolean {
  const ledger = readLedger(file)
  return list(folder, rules[kind].leftOut, () => alive(0, 0))
    .entries()
    .every(([path, { stamp }]) => ledger.get(path)?.copy === stamp || /(^|\/)__pycache__($|\/[^/]+\.pyc$)/.test(path))
}
