import { chmodSync, lchownSync, mkdirSync, renameSync, rmdirSync, truncateSync, unlinkSync } from 'node:fs'
import type { Stats } from 'node:fs'
import { relative, sep } from 'node:path'
import pLimit from 'p-limit'
import type { Uncovered } from '../../../shared/files.ts'
import { failedWith, isMissing, unless } from '../../system/error-codes.ts'
import { waitingOutHolds } from '../../system/held-files.ts'
import { LinkRefusedError, makeLink } from '../../system/links.ts'
import { blobOf, type PathChange, sameState } from '../manifest.ts'
import { ancestorsOf, byPath, childOf, draftName, onDisk, parentOf } from '../paths.ts'
import type { Store } from '../store.ts'
import { isWorthSyncingWhole, syncDisk, syncFolder, writeNewFile } from '../store/durable-files.ts'
import { DiskView, stateOnDisk, statsAt } from './disk-view.ts'
import { each } from './each-change.ts'
import { areAlike, changesShape, isStartingPoint, ownerAccess } from './expected.ts'
import { isHalfRewritten, linkAgain, openToRewrite, rewrite, writtenThroughLinks } from './hard-links.ts'

export interface Written {
  readonly written: PathChange[]
  readonly skipped: Uncovered[]
}

export interface WriteOptions {
  /** Whether what is written is synced to the disk. By default it is. */
  readonly durable?: boolean
  /** Counts changes. It is called at the start, at the end, and at most five times a second between them. */
  readonly onProgress?: (done: number, total: number) => void
}

const progressEveryMs = 200
const changedMeanwhile = 'It changed after the preview, so it was left as it is.'
const lostItsFolder = 'Its folder changed after the preview, so it was not written.'

function isDiskFull(error: unknown): boolean {
  return failedWith(error, 'ENOSPC', 'EDQUOT') || (error instanceof Error && isDiskFull(error.cause))
}

/**
 * One try at writing changes. Where the disk has room, all new bytes are on it, as drafts, before anything of the
 * user's is touched.
 */
export class Attempt {
  readonly #store: Store
  readonly #root: string
  readonly #durable: boolean
  readonly #onProgress: WriteOptions['onProgress']
  readonly #changes: readonly PathChange[]
  readonly #newFolders: ReadonlySet<string>
  readonly #disk: DiskView
  /** What each path that is still to be written should be found as. */
  readonly #expected = new Map<string, Stats | null>()
  readonly #skipped = new Map<string, string>()
  /** The files that gave up their bytes. A draft beside such a file tells a later attempt so, and therefore stays. */
  readonly #emptied = new Set<string>()
  /** The files that are written in place, to keep their hard links, and the inodes that have been. */
  #linked: ReadonlySet<string> = new Set()
  readonly #rewritten = new Set<number>()
  #done = 0
  #reportedAt = performance.now()

  constructor(
    store: Store,
    root: string,
    changes: readonly PathChange[],
    { durable = true, onProgress }: WriteOptions,
  ) {
    this.#store = store
    this.#root = root
    this.#durable = durable
    this.#onProgress = onProgress
    this.#changes = changes.toSorted(byPath)
    const made = changes.filter(({ before, after }) => after.kind === 'folder' && before.kind !== 'folder')
    this.#newFolders = new Set(made.map(({ path }) => path))
    this.#disk = new DiskView(root, changes)
  }

  async run(): Promise<Written> {
    const total = this.#changes.length
    this.#onProgress?.(0, total)
    await each(this.#changes, (change) => this.#inspect(change), 4)
    this.#linked = writtenThroughLinks(this.#changes, (path) => this.#disk.stats(path))
    const folders = this.#pending().filter(({ before, after }) => before.kind === 'folder' || after.kind === 'folder')
    await each(folders, (change) => this.#openFolder(change))
    try {
      const hasRoom = await this.#writeDrafts()
      const reshaped = this.#pending().filter(changesShape).reverse()
      await each(reshaped, (change) => waitingOutHolds(() => this.#remove(change)))
      const staying = this.#pending().filter(({ after }) => after.kind !== 'absent')
      if (hasRoom) await each(staying, (change) => waitingOutHolds(() => this.#create(change)))
      else await this.#writeOneByOne()
    } catch (error) {
      await Promise.allSettled(this.#changes.map(async (change) => this.#discardDraft(change)))
      throw error
    }
    this.#emptied.clear()
    const skipped = this.#changes.filter(({ path }) => this.#skipped.has(path))
    await each(skipped, (change) => this.#discardDraft(change))
    const twins = this.#changes.filter(({ after }) => 'twin' in after)
    await each(twins, (change) => this.#linkAgain(change))
    await each(folders.reverse(), (change) => this.#closeFolder(change))
    if (this.#durable) await this.#syncFolders()
    this.#onProgress?.(total, total)
    return {
      written: this.#changes.filter(({ path }) => !this.#skipped.has(path)),
      skipped: Array.from(this.#skipped, ([path, reason]) => ({ path, reason })),
    }
  }

  /** Answers false, and leaves no draft, if they do not all fit on the disk. */
  async #writeDrafts(): Promise<boolean> {
    const drafted = this.#pending().filter(({ after }) => blobOf(after) !== null)
    const syncsWhole = this.#durable && isWorthSyncingWhole(drafted.length)
    try {
      await each(drafted, (change) => this.#writeDraft(change, this.#durable && !syncsWhole), 16)
      if (syncsWhole) await syncDisk(this.#root)
      return true
    } catch (error) {
      if (!isDiskFull(error)) throw error
      await each(drafted, (change) => this.#discardDraft(change))
      this.#done = 0
      return false
    }
  }

  /** On a full disk, what is deleted goes first, and then the files that get smaller. The store holds all of them. */
  async #writeOneByOne(): Promise<void> {
    const rest: PathChange[] = []
    await each(this.#pending(), async (change) => {
      const { path, after } = change
      const old = this.#expected.get(path)
      const isOwnFile = after.kind === 'file' && !!old && old.isFile() && old.nlink === 1
      if (!isOwnFile || (await this.#store.readBlob(after.blob)).length > old.blocks * 512)
        return void rest.push(change)
      await this.#writeDraft(change, this.#durable).catch((error: unknown) => this.#takeRoomOfOld(change, error))
      await this.#create(change)
    })
    await each(rest, async (change) => {
      await this.#writeDraft(change, this.#durable)
      await this.#create(change)
    })
  }

  async #takeRoomOfOld(change: PathChange, error: unknown): Promise<void> {
    const { path } = change
    if (!isDiskFull(error) || !statsAt(this.#draftPlace(path))) throw error
    await syncFolder(this.#place(parentOf(path)))
    if (!this.#isAsExpected(path)) return
    // Deleting it would free nothing while a program has it open.
    truncateSync(this.#place(path))
    this.#emptied.add(path)
    this.#expected.set(path, statsAt(this.#place(path)))
    await this.#writeDraft(change, this.#durable)
  }

  /** A change counts once its slowest step is behind it. */
  #advance(): void {
    this.#done++
    if (performance.now() - this.#reportedAt < progressEveryMs) return
    this.#reportedAt = performance.now()
    this.#onProgress?.(this.#done, this.#changes.length)
  }

  #pending(): PathChange[] {
    return this.#changes.filter(({ path }) => this.#expected.has(path) && !this.#skipped.has(path))
  }

  #place(path: string): string | Buffer {
    return onDisk(this.#root, path)
  }

  /** A draft waits in the nearest folder that was there before. */
  #draftFolder(path: string): string {
    const parent = parentOf(path)
    if (!this.#newFolders.has(parent)) return parent
    return ancestorsOf(path).findLast((folder) => !this.#newFolders.has(folder)) ?? ''
  }

  #draftPlace(path: string): string | Buffer {
    return this.#place(childOf(this.#draftFolder(path), draftName(path)))
  }

  #discardDraft({ path }: PathChange): void {
    if (this.#emptied.has(path) || !this.#disk.isFolder(this.#draftFolder(path))) return
    unless(isMissing, () => unlinkSync(this.#draftPlace(path)))
  }

  async #inspect(change: PathChange): Promise<void> {
    const { path, before, after } = change
    const stats = this.#disk.stats(path)
    const found = await stateOnDisk(this.#place(path), stats)
    const isDone = found !== null && sameState(found, after)
    if (this.#disk.hasDraft(this.#draftFolder(path), path)) {
      const areFiles = [before, found, after].every((state) => state?.kind === 'file')
      if (areFiles && !isDone && stats) {
        if (stats.size === 0 || (await isHalfRewritten(this.#store, this.#place(path), stats, change)))
          this.#emptied.add(path)
      }
      this.#discardDraft(change)
    }
    if (isDone) return
    if (!found || !(this.#emptied.has(path) || isStartingPoint(change, found)))
      this.#skipped.set(path, changedMeanwhile)
    else if (this.#disk.isFolder(this.#draftFolder(path))) this.#expected.set(path, stats)
    else this.#skipped.set(path, lostItsFolder)
  }

  #openFolder({ path }: PathChange): void {
    const stats = this.#expected.get(path)
    if (!stats?.isDirectory() || (stats.mode & ownerAccess) === ownerAccess) return
    chmodSync(this.#place(path), stats.mode | ownerAccess)
  }

  async #writeDraft({ path, after }: PathChange, synced: boolean): Promise<void> {
    const blob = blobOf(after)
    if (blob === null) return
    const draft = this.#draftPlace(path)
    const bytes = await this.#store.readBlob(blob)
    if (this.#emptied.has(path) && this.#linked.has(path)) return this.#advance()
    if (this.#emptied.has(path)) unlinkSync(draft)
    if (after.kind !== 'link') await writeNewFile(draft, bytes, { synced, mode: 0o600 })
    else if (!this.#draftLink(path, bytes)) return
    // Root would otherwise take over the files that it replaces.
    const old = this.#expected.get(path)
    if (old && process.geteuid?.() === 0) lchownSync(draft, old.uid, old.gid)
    if (after.kind === 'file') chmodSync(draft, after.mode)
    this.#advance()
  }

  /** A link that the system refuses must not hold up the files. */
  #draftLink(path: string, target: Buffer): boolean {
    const willBeFolder = (place: string): boolean =>
      this.#newFolders.has(relative(this.#root, place).replaceAll(sep, '/'))
    try {
      makeLink(target, this.#draftPlace(path), { finalPlace: this.#place(path), willBeFolder })
      return true
    } catch (error) {
      if (!(error instanceof LinkRefusedError)) throw error
      this.#skipped.set(path, error.message)
      return false
    }
  }

  #isAsExpected(path: string): boolean {
    const same = areAlike(statsAt(this.#place(path)), this.#expected.get(path) ?? null)
    if (!same) this.#skipped.set(path, changedMeanwhile)
    return same
  }

  #remove({ path, after }: PathChange): void {
    const stats = this.#expected.get(path)
    if (!stats || (stats.isDirectory() && after.kind === 'folder') || !this.#isAsExpected(path)) return
    try {
      if (stats.isDirectory()) rmdirSync(this.#place(path))
      else unlinkSync(this.#place(path))
      this.#expected.set(path, null)
      if (after.kind === 'absent') this.#advance()
    } catch (error) {
      if (!failedWith(error, 'ENOTEMPTY', 'EEXIST')) throw error
      this.#skipped.set(path, 'It holds files that are not backed up, so it was left.')
    }
  }

  async #create(change: PathChange): Promise<void> {
    const { path, after } = change
    if (this.#skipped.has(path)) return
    if (after.kind === 'absent' || (this.#linked.has(path) && (await this.#rewrite(change)))) return
    const parent = parentOf(path)
    if (this.#newFolders.has(parent) && this.#skipped.has(parent)) this.#skipped.set(path, lostItsFolder)
    else if (!this.#isAsExpected(path)) return
    else if (after.kind !== 'folder') renameSync(this.#draftPlace(path), this.#place(path))
    else if (!this.#expected.get(path)) mkdirSync(this.#place(path), after.mode | ownerAccess)
  }

  /** Answers false for a file that has to be replaced after all. */
  async #rewrite(change: PathChange): Promise<boolean> {
    const { path, before, after } = change
    const old = this.#expected.get(path)
    if (!old || after.kind !== 'file') return false
    if (!this.#rewritten.has(old.ino)) {
      const bytes = await this.#store.readBlob(after.blob)
      if (this.#durable) await syncFolder(this.#place(parentOf(path)))
      if (!this.#isAsExpected(path)) return true
      const isHalf = this.#emptied.has(path)
      if (!isHalf && blobOf(before) === after.blob) chmodSync(this.#place(path), after.mode)
      else {
        const file = openToRewrite(this.#place(path), { mayGiveUp: !isHalf })
        if (file === undefined) return false
        this.#emptied.add(path)
        await rewrite(file, this.#draftPlace(path), bytes, after.mode)
      }
      this.#rewritten.add(old.ino)
    }
    this.#emptied.delete(path)
    this.#discardDraft(change)
    return true
  }

  async #linkAgain({ path, after }: PathChange): Promise<void> {
    if (after.kind !== 'file' || !after.twin || this.#skipped.has(path)) return
    await linkAgain(this.#root, { path, twin: after.twin, draft: this.#draftPlace(path) }, after)
  }

  #closeFolder({ path, after }: PathChange): void {
    if (after.kind === 'folder' && !this.#skipped.has(path)) chmodSync(this.#place(path), after.mode)
  }

  async #syncFolders(): Promise<void> {
    const written = this.#pending()
    const folders = new Set(written.map(({ path }) => parentOf(path)))
    for (const { path, after } of written) if (after.kind !== 'folder') folders.delete(path)
    if (isWorthSyncingWhole(folders.size)) await syncDisk(this.#root)
    else await pLimit(16).map(folders, (folder) => syncFolder(this.#place(folder)))
  }
}
