import { writeBlob, writeCommit, writeObject, writeRef } from 'isomorphic-git'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { Locks } from '../system/locks.ts'
import { type PathChange, type PathState, sameState, type SnapshotId } from './manifest.ts'
import { compare, entryAt, stateOf } from './store/compare.ts'
import { durableFiles } from './store/durable-files.ts'
import { FolderCache } from './store/folder-cache.ts'
import { decodeFolder, type Listing } from './store/folder-format.ts'
import { collectGarbage, storeBytes } from './store/garbage.ts'
import { Gate } from './store/gate.ts'
import { ObjectReader } from './store/object-reader.ts'
import { deflated, emptyTree, type GitObject, looseLimit, treeObject } from './store/objects.ts'
import { missingFrom, writePack } from './store/packs.ts'
import { Pins } from './store/pins.ts'
import { gitInStore } from './store/run.ts'

const keptRefs = 'refs/kept/'

/** A project's backups: a private bare git repository. Whatever it has answered for is synced to the disk. */
export class Store {
  readonly directory: string
  /** Whoever stores an object, and then builds on it, does both inside the gate. */
  readonly gate = new Gate()
  readonly pins = new Pins()
  readonly #repository: { fs: ReturnType<typeof durableFiles>; gitdir: string }
  readonly #reader: ObjectReader
  readonly #folders = new FolderCache()
  readonly #locks = new Locks()

  constructor(directory: string) {
    this.directory = directory
    this.#repository = { fs: durableFiles(directory), gitdir: directory }
    this.#reader = new ObjectReader(directory)
  }

  readBlob(id: string): Promise<Buffer> {
    return this.#reader.read(id)
  }

  writeBlob(bytes: Uint8Array): Promise<string> {
    return this.#writing(async () => {
      const id = await writeBlob({ ...this.#repository, blob: bytes })
      this.pins.add(id)
      return id
    })
  }

  async readFolder(tree: string): Promise<Listing> {
    if (tree === emptyTree) return new Map()
    const listing = this.#folders.get(tree) ?? decodeFolder(await this.#reader.read(tree))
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
      for (const { id, type, bytes } of objects) {
        if (type === 'tree') this.#folders.set(id, decodeFolder(Buffer.from(bytes)))
      }
    })
  }

  /** A throwaway commit, for the git commands that take no trees. */
  writeCommit(tree: string, parents: readonly string[], message: string): Promise<string> {
    const author = { name: 'Pleach', email: 'pleach@localhost', timestamp: 0, timezoneOffset: 0 }
    const commit = { tree, parent: [...parents], message, author, committer: author }
    return this.#writing(() => writeCommit({ ...this.#repository, commit }))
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
      await writeRef({ ...this.#repository, ref: keptRefs + name, value: list.id, force: true })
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

  bytes(): Promise<number> {
    return storeBytes(this.directory)
  }

  /** Deletes what nothing keeps, and packs the rest. Trackers may go on working. `signal` stops the slow part. */
  collectGarbage(signal?: AbortSignal): Promise<void> {
    return this.#locks.run('garbage', async () => {
      const { directory: store, gate } = this
      await collectGarbage({
        store,
        gate,
        inUse: () => this.pins.all(),
        closeReader: () => this.#reader.close(),
        signal,
      })
      this.#folders.clear()
    })
  }

  close(): Promise<void> {
    return this.#locks.run('garbage', () => this.gate.alone(() => this.#reader.close()))
  }

  /** isomorphic-git would hash the object again, and compress it through web streams at several times the cost. */
  async #writeLoose(object: GitObject): Promise<void> {
    await writeObject({ ...this.#repository, oid: object.id, object: await deflated(object), format: 'deflated' })
  }

  async #writing<Result>(job: () => Promise<Result>): Promise<Result> {
    try {
      return await this.gate.together(job)
    } catch (cause) {
      if (cause instanceof PleachError) throw cause
      const message = `Cannot save a backup in ${this.directory}: ${messageOf(cause)}. Check that the disk has room and is writable.`
      throw new PleachError('SnapshotError', message, { cause })
    }
  }
}
