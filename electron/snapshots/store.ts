import { existsSync, readFileSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { Locks } from '../system/locks.ts'
import { type PathChange, type PathState, sameState, type SnapshotId } from './manifest.ts'
import { compare, entryAt, stateOf } from './store/compare.ts'
import { createStore } from './store/create.ts'
import { writeDurably } from './store/durable-files.ts'
import { decodeFolder, type Listing } from './store/folder-format.ts'
import { collectGarbage } from './store/garbage.ts'
import { Gate } from './store/gate.ts'
import { FileSizes, looseFile, looseFiles, ownSize, packFiles } from './store/object-files.ts'
import { ObjectReader } from './store/object-reader.ts'
import { deflated, emptyTree, gitObject, type GitObject, looseLimit, treeObject } from './store/objects.ts'
import { missingFrom, writePack } from './store/packs.ts'
import { Pins } from './store/pins.ts'
import { acceptLosses, examine, type Health, removeDamage } from './store/repair.ts'
import { gitInStore } from './store/run.ts'

const keptRefs = 'refs/kept/'
const cachedEntries = 120_000

function cannotSave(directory: string, cause: unknown): PleachError {
  const message = `Cannot save a backup in ${directory}: ${messageOf(cause)}. Check that the disk has room and is writable.`
  return cause instanceof PleachError ? cause : new PleachError('SnapshotError', message, { cause })
}

/** A project's backups: a private bare git repository. Whatever it has answered for is synced to the disk. */
export class Store {
  readonly directory: string
  /** Whoever stores an object, and then builds on it, does both inside the gate. */
  readonly gate = new Gate()
  readonly pins = new Pins()
  /** Rises whenever objects may have been lost, after which no earlier snapshot may be built on. */
  losses = 0
  readonly #reader: ObjectReader
  readonly #sizes: FileSizes
  readonly #locks = new Locks()
  readonly #folders = new LRUCache<string, Listing>({
    maxSize: cachedEntries,
    // A larger folder would be read anew for each path in it.
    sizeCalculation: ({ size }) => Math.min(size + 1, cachedEntries / 4),
  })

  private constructor(directory: string) {
    this.directory = directory
    this.#reader = new ObjectReader(directory)
    this.#sizes = new FileSizes(directory)
  }

  /** Makes the store if need be, and clears what a crash left half-written. */
  static async open(directory: string): Promise<Store> {
    try {
      await rm(join(directory, 'drafts'), { recursive: true, force: true })
      await createStore(directory)
      return new Store(directory)
    } catch (cause) {
      throw cannotSave(directory, cause)
    }
  }

  /** Looks for files that were deleted or cut short behind the store's back, or the whole store. */
  noticeLosses(): Promise<void> {
    return this.#locks.run('losses', async () => {
      if (this.#sizes.haveChanged()) await this.#writing(() => this.#distrust())
    })
  }

  readBlob(id: string): Promise<Buffer> {
    return this.#reader.read(id)
  }

  writeBlob(bytes: Uint8Array): Promise<string> {
    return this.#writing(async () => {
      const blob = gitObject('blob', bytes)
      await this.#writeLoose(blob)
      this.pins.add(blob.id)
      return blob.id
    })
  }

  async readFolder(tree: string): Promise<Listing> {
    if (tree === emptyTree) return new Map()
    const cached = this.#folders.get(tree)
    if (cached) return cached
    const listing = decodeFolder(await this.#reader.read(tree))
    this.#folders.set(tree, listing)
    return listing
  }

  writeObjects(objects: readonly GitObject[]): Promise<void> {
    return this.#writing(async () => {
      const distinct = [...new Map(objects.map((object) => [object.id, object])).values()]
      if (distinct.length > looseLimit) return writePack(this.directory, await missingFrom(this.directory, distinct))
      await Promise.all(distinct.map((object) => this.#writeLoose(object)))
    })
  }

  /** Stores what `snapshot` adds to the store. Its new folders stay in memory, since a diff usually follows. */
  writeSnapshot(snapshot: SnapshotId, objects: readonly GitObject[]): Promise<void> {
    return this.#writing(async () => {
      await this.writeObjects(objects)
      this.pins.add(snapshot)
      this.#sizes.notePacks()
      for (const { id, type, bytes } of objects) {
        if (type === 'tree') this.#folders.set(id, decodeFolder(Buffer.from(bytes)))
      }
    })
  }

  /** A throwaway commit, for the git commands that take no trees. */
  async writeCommit(tree: string, parents: readonly string[], message: string): Promise<string> {
    const people = ['author', 'committer'].map((role) => `${role} Pleach <pleach@localhost> 0 +0000`)
    const lines = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...people, '', message, '']
    const commit = gitObject('commit', Buffer.from(lines.join('\n')))
    await this.writeObjects([commit])
    return commit.id
  }

  /** The paths that are captured on both sides and differ, a folder before what it holds. */
  async diff(from: SnapshotId, to: SnapshotId): Promise<PathChange[]> {
    return (await compare(this, from, to)).flatMap((difference) => {
      const before = stateOf(difference.before)
      const after = stateOf(difference.after)
      return before && after && !sameState(before, after) ? [{ path: difference.path, before, after }] : []
    })
  }

  /** Null where the path is not captured. */
  async stateAt(snapshot: SnapshotId, path: string): Promise<PathState | null> {
    return stateOf(await entryAt(this, snapshot, path))
  }

  async isIgnored(snapshot: SnapshotId, path: string): Promise<boolean> {
    return (await entryAt(this, snapshot, path))?.ignored ?? false
  }

  /** Every captured file and link, the ignored ones too. */
  async listPaths(snapshot: SnapshotId): Promise<string[]> {
    const entries = await compare(this, emptyTree, snapshot)
    return entries.filter(({ after }) => after?.kind === 'file' || after?.kind === 'link').map(({ path }) => path)
  }

  /** Keeps exactly these snapshots under `name`, until it is dropped or kept again. */
  keep(name: string, snapshots: readonly SnapshotId[]): Promise<void> {
    const list = treeObject([...new Set(snapshots)].map((id) => ({ gitMode: '40000', name: id, id })))
    return this.#writing(async () => {
      await this.writeObjects([list])
      await writeDurably(this.directory, join(this.directory, keptRefs, name), `${list.id}\n`)
      for (const snapshot of snapshots) this.pins.remove(snapshot)
    })
  }

  /** Stops keeping each name that is one of `prefixes`, or begins with one and a slash. */
  async drop(prefixes: readonly string[]): Promise<void> {
    const dropped = new Set(prefixes.map((prefix) => keptRefs + prefix.replace(/\/$/, '')))
    const isDropped = (ref: string): boolean =>
      dropped.has(ref) || ref.matchAll(/\//g).some((slash) => dropped.has(ref.slice(0, slash.index)))
    // Git removes the folders of refs that it empties, which `keep` may be about to write in.
    await this.gate.alone(async () => {
      const { stdout } = await gitInStore(this.directory, ['for-each-ref', '--format=%(refname)', keptRefs])
      const commands = stdout.split('\n').flatMap((ref) => (isDropped(ref) ? [`delete ${ref}\n`] : []))
      if (commands.length > 0) await gitInStore(this.directory, ['update-ref', '--stdin'], { input: commands.join('') })
    })
  }

  async bytes(): Promise<number> {
    const files = [...packFiles(this.directory), ...looseFiles(this.directory)]
    return files.reduce((sum, file) => sum + (ownSize(file) ?? 0), 0)
  }

  /** Reads every backup that is kept or `needed`, and changes nothing. */
  examine(needed: readonly SnapshotId[], signal?: AbortSignal): Promise<Health> {
    return this.#locks.run('garbage', () => examine(this.directory, needed, signal))
  }

  /**
   * Takes out what is damaged, has `refill` store again what the workspaces still hold, and answers with the number of
   * files and folders that are lost for good.
   */
  repair(needed: readonly SnapshotId[], refill: () => Promise<unknown>): Promise<number> {
    return this.#locks.run('garbage', async () => {
      await this.gate.alone(async () => {
        await this.#distrust()
        await removeDamage(this.directory).finally(() => this.#distrust())
      })
      await refill()
      const { missing } = await examine(this.directory, needed)
      await acceptLosses(this.directory, missing)
      const { damage } = await examine(this.directory, needed)
      if (!damage) return missing.length
      const message = `Cannot repair ${this.directory}: ${damage}. Move that folder away, and new backups start afresh.`
      throw new PleachError('SnapshotError', message)
    })
  }

  /**
   * Deletes what is neither kept nor `needed`, and packs the rest. Trackers may go on working. `signal` stops the slow
   * part. Answers with the unneeded bytes that stay because the disk is too full to rewrite their packs.
   */
  collectGarbage(needed: readonly SnapshotId[] = [], signal?: AbortSignal): Promise<number> {
    return this.#locks.run('garbage', () => collectGarbage(this, needed, signal))
  }

  /** For clean-up, while it is alone in the gate. */
  async deleteFiles(files: readonly string[]): Promise<void> {
    await this.#reader.close()
    this.#folders.clear()
    this.#sizes.notePacks()
    for (const file of files) {
      this.#sizes.forget(file)
      rmSync(file, { force: true })
    }
  }

  close(): Promise<void> {
    return this.#locks.run('garbage', () => this.gate.alone(() => this.#reader.close()))
  }

  async #distrust(): Promise<void> {
    this.losses++
    this.#folders.clear()
    await this.#reader.close()
    await createStore(this.directory)
    this.#sizes.noteAll()
  }

  /** A file that is already there counts only if it holds these very bytes. */
  async #writeLoose(object: GitObject): Promise<void> {
    const file = looseFile(this.directory, object.id)
    const bytes = await deflated(object)
    if (!existsSync(file) || !readFileSync(file).equals(bytes)) await writeDurably(this.directory, file, bytes)
    this.#sizes.forget(file)
    this.#sizes.note(file)
  }

  #writing<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.gate.together(job).catch((cause: unknown) => Promise.reject(cannotSave(this.directory, cause)))
  }
}
