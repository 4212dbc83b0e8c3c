import type { Stats } from 'node:fs'
import { chmod, lchown, mkdir, rename, rm, rmdir, symlink, unlink, writeFile } from 'node:fs/promises'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import type { Uncovered } from '../../../shared/files.ts'
import { failedWith } from '../../system/error-codes.ts'
import { waitingOutHolds } from '../../system/held-files.ts'
import { statsOf } from '../../system/stats.ts'
import { blobOf, type PathChange, type PathState, sameState } from '../manifest.ts'
import { ancestorsOf, byPath, childOf, draftName, onDisk, parentOf } from '../paths.ts'
import type { Store } from '../store.ts'
import { syncFolder } from '../store/durable-files.ts'
import { DiskView, stateOnDisk } from './disk-view.ts'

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
const ownerAccess = 0o700
const changedMeanwhile = 'It changed after the preview, so it was left as it is.'
const lostItsFolder = 'Its folder changed after the preview, so it was not written.'

function changesShape({ before, after }: PathChange): boolean {
  return after.kind === 'absent' || (before.kind === 'folder') !== (after.kind === 'folder')
}

/** Whether the disk is as it was before the change, or as an interrupted attempt leaves it. */
function isStartingPoint(change: PathChange, found: PathState): boolean {
  if (sameState(found, change.before)) return true
  if (found.kind === 'absent') return changesShape(change)
  const opened = (state: PathState): boolean =>
    state.kind === 'folder' && sameState(found, { kind: 'folder', mode: state.mode | ownerAccess })
  const justMade = found.kind === 'folder' && change.after.kind === 'folder' && change.before.kind !== 'folder'
  return opened(change.before) || opened(change.after) || justMade
}

function stampOf(stats: Stats | null): string {
  return stats?.isDirectory() ? 'folder' : `${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${stats?.mode}`
}

/** One try at writing changes. All new bytes are on the disk, as drafts, before anything of the user's is touched. */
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
    this.#disk = new DiskView(
      root,
      changes.map(({ path }) => path),
    )
  }

  async run(): Promise<Written> {
    const total = this.#changes.length
    this.#onProgress?.(0, total)
    await this.#each(this.#changes, 16, (change) => this.#inspect(change))
    await this.#each(this.#pending(), 1, (change) => this.#openFolder(change))
    try {
      await this.#each(this.#pending(), 16, (change) => this.#writeDraft(change))
      await this.#each(this.#pending().filter(changesShape).reverse(), 1, (change) =>
        waitingOutHolds(() => this.#remove(change)),
      )
      await this.#each(this.#pending(), 1, (change) => waitingOutHolds(() => this.#create(change)))
    } catch (error) {
      await Promise.allSettled(this.#changes.map((change) => this.#discardDraft(change)))
      throw error
    }
    const skipped = this.#changes.filter(({ path }) => this.#skipped.has(path))
    await this.#each(skipped, 16, (change) => this.#discardDraft(change))
    await this.#each(this.#pending().reverse(), 1, (change) => this.#closeFolder(change))
    if (this.#durable) await this.#syncFolders()
    this.#onProgress?.(total, total)
    return {
      written: this.#changes.filter(({ path }) => !this.#skipped.has(path)),
      skipped: Array.from(this.#skipped, ([path, reason]) => ({ path, reason })),
    }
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

  /** After a failure it starts nothing more, and waits for what has started. */
  async #each(
    changes: readonly PathChange[],
    atOnce: number,
    job: (change: PathChange) => Promise<void>,
  ): Promise<void> {
    const failures: Error[] = []
    await pLimit(atOnce).map(changes, async (change) => {
      if (failures.length > 0) return
      await job(change).catch((cause: unknown) => {
        failures.push(new Error(`${change.path}: ${messageOf(cause).replace(/, \w+ '.*$/s, '')}`, { cause }))
      })
    })
    if (failures[0]) throw failures[0]
  }

  #place(path: string): string | Buffer {
    return onDisk(this.#root, path)
  }

  /** A draft waits in the nearest folder that was there before. */
  #draftFolder(path: string): string {
    return ancestorsOf(path).findLast((folder) => !this.#newFolders.has(folder)) ?? ''
  }

  #draftPlace(path: string): string | Buffer {
    return this.#place(childOf(this.#draftFolder(path), draftName(path)))
  }

  async #discardDraft({ path }: PathChange): Promise<void> {
    if (await this.#disk.isFolder(this.#draftFolder(path))) await rm(this.#draftPlace(path), { force: true })
  }

  async #inspect(change: PathChange): Promise<void> {
    const { path, after } = change
    await this.#discardDraft(change)
    const stats = await this.#disk.stats(path)
    const found = await stateOnDisk(this.#place(path), stats)
    if (found && sameState(found, after)) return
    if (!found || !isStartingPoint(change, found)) this.#skipped.set(path, changedMeanwhile)
    else if (await this.#disk.isFolder(this.#draftFolder(path))) this.#expected.set(path, stats)
    else this.#skipped.set(path, lostItsFolder)
  }

  async #openFolder({ path }: PathChange): Promise<void> {
    const stats = this.#expected.get(path)
    if (!stats?.isDirectory() || (stats.mode & ownerAccess) === ownerAccess) return
    await chmod(this.#place(path), stats.mode | ownerAccess)
  }

  async #writeDraft({ path, after }: PathChange): Promise<void> {
    const blob = blobOf(after)
    if (blob === null) return
    const draft = this.#draftPlace(path)
    const bytes = await this.#store.readBlob(blob)
    if (after.kind === 'link') await symlink(bytes, draft)
    else await writeFile(draft, bytes, { flag: 'wx', mode: 0o600, flush: this.#durable })
    // Root would otherwise take over the files that it replaces.
    const old = this.#expected.get(path)
    if (old && process.geteuid?.() === 0) await lchown(draft, old.uid, old.gid)
    if (after.kind === 'file') await chmod(draft, after.mode)
    this.#advance()
  }

  async #isAsExpected(path: string): Promise<boolean> {
    const same = stampOf(await statsOf(this.#place(path))) === stampOf(this.#expected.get(path) ?? null)
    if (!same) this.#skipped.set(path, changedMeanwhile)
    return same
  }

  async #remove({ path, after }: PathChange): Promise<void> {
    const stats = this.#expected.get(path)
    if (!stats || (stats.isDirectory() && after.kind === 'folder') || !(await this.#isAsExpected(path))) return
    try {
      await (stats.isDirectory() ? rmdir : unlink)(this.#place(path))
      this.#expected.set(path, null)
      if (after.kind === 'absent') this.#advance()
    } catch (error) {
      if (!failedWith(error, 'ENOTEMPTY', 'EEXIST')) throw error
      this.#skipped.set(path, 'It holds files that are not backed up, so it was left.')
    }
  }

  async #create({ path, after }: PathChange): Promise<void> {
    if (after.kind === 'absent') return
    const parent = parentOf(path)
    if (this.#newFolders.has(parent) && this.#skipped.has(parent)) this.#skipped.set(path, lostItsFolder)
    else if (!(await this.#isAsExpected(path))) return
    else if (after.kind !== 'folder') await rename(this.#draftPlace(path), this.#place(path))
    else if (!this.#expected.get(path)) await mkdir(this.#place(path), after.mode | ownerAccess)
  }

  async #closeFolder({ path, after }: PathChange): Promise<void> {
    if (after.kind === 'folder') await chmod(this.#place(path), after.mode)
  }

  async #syncFolders(): Promise<void> {
    const removed = new Set(this.#pending().flatMap(({ path, after }) => (after.kind === 'folder' ? [] : [path])))
    const folders = new Set(this.#pending().map(({ path }) => parentOf(path))).difference(removed)
    await pLimit(16).map(folders, (folder) => syncFolder(this.#place(folder)))
  }
}
