import { isEqual, sumBy } from 'es-toolkit'
import { createHash } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { mkdir, readFile, rmdir, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gigabyte } from '../../../shared/settings.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { matchesIndex } from '../../git/checkout.ts'
import { readConfig, resolveCommit } from '../../git/refs.ts'
import { git, gitOn, type GitOptions, ownProgramsIn } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { Tracker } from '../../snapshots/tracker.ts'
import { deleteFolder, move, namesIn } from '../../system/folders.ts'
import { newId } from '../../system/ids.ts'
import { aloneIn } from '../../system/locks.ts'
import { configHome, expandHome } from '../../system/user-home.ts'
import type { WorkspaceNeeds } from '../needs.ts'
import { Services } from '../services.ts'
import { sparesWanted } from '../spares-wanted.ts'

/** A spare is a checkout and its index that git does not list. This note is written last, and so marks it whole. */
interface Note {
  readonly projectId: string
  readonly commit: string
  readonly bytes: number
  /** A digest of all that decides, beside the commit, which bytes and modes a checkout has. */
  readonly conditions: string
}

interface Spare extends Note {
  readonly folder: string
}

/** A smaller checkout takes no longer than the swap. */
const fewestFiles = 500
/** What follows a creation at once, its first command or its removal, has the disk and the scanner to itself. */
const pauseMs = 1000

/** Checkouts that are made ahead, so that a new worktree need not wait for one. */
export class Spares {
  readonly #needs: WorkspaceNeeds
  readonly #shelf: string
  readonly #stocking: Services<'all'>
  /** By folder, the spares that have been watched since they were made, and their files at that time. */
  readonly #watched = new Map<string, { tracker: Tracker; snapshot: SnapshotId }>()

  constructor(needs: WorkspaceNeeds) {
    this.#needs = needs
    this.#shelf = join(needs.home.root, 'spares')
    this.#stocking = new Services(needs.background)
  }

  /**
   * Swaps a spare's files and index into an empty worktree, so that `reset --hard` writes only what differs.
   * Answers whether the worktree now has exactly the commit's files.
   */
  async take(workspace: WorkspaceRecord, repository: string, commit: string, options: GitOptions): Promise<boolean> {
    const spare = await this.#swapIn(workspace, repository, commit)
    const watched = spare && this.#watched.get(spare.folder)
    if (spare) this.#watched.delete(spare.folder)
    if (spare?.commit !== commit) return false
    if (!watched) return matchesIndex(workspace.directory, options)
    // The worktree's first snapshot reports a failure.
    return (await watched.tracker.snapshot().catch(() => null)) === watched.snapshot
  }

  async #swapIn(workspace: WorkspaceRecord, repository: string, commit: string): Promise<Spare | null> {
    const { projectId, directory } = workspace
    if (repository !== this.#needs.db.projects.repositoryOf(projectId)) return null
    return aloneIn(this.#shelf, async () => {
      const spares = await this.#list(projectId)
      if (spares.length === 0) return null
      const [conditions, entry] = await Promise.all([conditionsOf(repository), findEntry(repository, directory)])
      if (!entry) throw new Error('git no longer lists it.')
      for (const spare of spares.toSorted((a, b) => Number(b.commit === commit) - Number(a.commit === commit))) {
        if (!(await fits(spare, repository, commit, conditions))) continue
        const taken = await withdraw(spare)
        // In the queue, since the worktree has no folder for a moment.
        await aloneIn(repository, async () => {
          await move(join(directory, '.git'), join(taken, 'files', '.git'))
          await rmdir(directory)
          await move(join(taken, 'files'), directory)
        })
        await this.#needs.snapshots.moved(join(taken, 'files'), directory)
        await move(join(taken, 'index'), join(entry, 'index'))
        await deleteFolder(taken)
        return spare
      }
      return null
    })
  }

  /** Prepares a project's spares in the background, at the cost of other projects' older ones. */
  stock(projectId: string): void {
    const repository = this.#needs.db.projects.repositoryOf(projectId)
    // The last creation of a burst does it.
    if (!repository || this.#needs.db.workspaces.list().some(({ status }) => status === 'creating')) return
    this.#stocking.start('all', 'Preparing spare worktrees', (signal) =>
      this.#restock(projectId, repository, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error
      }),
    )
  }

  stocked(): Promise<void> {
    return this.#stocking.ended('all')
  }

  close(): Promise<void> {
    return this.#stocking.close()
  }

  async #restock(projectId: string, repository: string, signal: AbortSignal): Promise<void> {
    await sleep(pauseMs, null, { signal })
    await this.#needs.snapshots.lull.reached(signal, pauseMs)
    const { spares: most, spareGigabytes } = this.#needs.settings().limits
    const cap = spareGigabytes * gigabyte
    const [commit, conditions] = await Promise.all([resolveCommit(repository, 'HEAD'), conditionsOf(repository)])
    if (!commit || !conditions) return
    const listing = ['ls-tree', '-r', '--full-tree', '--format=%(objectsize)', commit]
    const sizes = (await gitOn(repository, listing, { signal, idly: true })).stdout.split('\n').filter(Boolean)
    const bytes = sumBy(sizes, (size) => Number(size) || 0)
    const fitting = sizes.length < fewestFiles ? 0 : Math.floor(cap / Math.max(bytes, 1))
    const wanted = Math.min(sparesWanted(this.#needs, projectId), fitting)

    await aloneIn(this.#shelf, async () => {
      const room = { count: most - wanted, bytes: cap - wanted * bytes, own: wanted }
      for (const spare of (await this.#list()).toReversed()) {
        if (spare.projectId === projectId) {
          if (!(await fits(spare, repository, commit, conditions)) || room.own-- <= 0) await withdraw(spare)
        } else if (room.count > 0 && room.bytes >= spare.bytes) {
          room.count--
          room.bytes -= spare.bytes
        } else await withdraw(spare)
      }
    })
    for (const folder of await aloneIn(this.#shelf, () => this.#leftovers())) {
      this.#watched.delete(folder)
      await this.#needs.snapshots.release(join(folder, 'files'))
      await deleteFolder(folder)
    }
    while ((await aloneIn(this.#shelf, () => this.#list(projectId))).length < wanted) {
      await this.#make(repository, { projectId, commit, bytes, conditions }, signal)
    }
  }

  async #make(repository: string, note: Note, signal: AbortSignal): Promise<void> {
    const folder = join(this.#shelf, `${Date.now()}-${newId()}`)
    const files = join(folder, 'files')
    await mkdir(files, { recursive: true })
    const location = { GIT_DIR: repository, GIT_WORK_TREE: files, GIT_INDEX_FILE: join(folder, 'index') }
    const env = { ...(await this.#needs.environment()), ...location }
    const config = ['-c', 'checkout.workers=0', '-c', 'core.splitIndex=false']
    const options = { env, signal, idly: true }
    await git(files, [...config, 'read-tree', '--reset', '-u', '--no-recurse-submodules', note.commit], options)
    // With an entry that git does not list, the scan sees the ignore rules that the worktree will have.
    await writeFile(join(folder, 'HEAD'), `${note.commit}\n`)
    await writeFile(join(folder, 'commondir'), `${repository}\n`)
    await writeFile(join(files, '.git'), `gitdir: ${folder}\n`)
    // Windows cannot rename a folder that is watched. A scan that fails here is reported when the worktree needs it.
    if (process.platform !== 'win32') {
      const tracker = await this.#needs.snapshots.tracker({ projectId: note.projectId, directory: files })
      await Promise.allSettled([this.#noteFiles(folder, tracker)])
    }
    // Git reads again every file that is as young as its index, so that is done now and not when the spare is taken.
    const refresh = [...config, 'update-index', '--ignore-submodules', '--refresh']
    if ((await git(files, refresh, { ...options, expect: [0, 1] })).exitCode !== 0) this.#watched.delete(folder)
    await writeFile(join(folder, 'draft.json'), JSON.stringify(note), { flush: true })
    await move(join(folder, 'draft.json'), join(folder, 'spare.json'))
  }

  /** A file that is too large for a snapshot could change without changing that. */
  async #noteFiles(folder: string, tracker: Tracker): Promise<void> {
    const snapshot = await tracker.snapshot()
    if (isEqual(await tracker.irreplaceable(), ['.git'])) this.#watched.set(folder, { tracker, snapshot })
  }

  async bytes(): Promise<number> {
    return sumBy(await aloneIn(this.#shelf, () => this.#list()), ({ bytes }) => bytes)
  }

  /** Those of one project or of all, oldest first. */
  async #list(projectId?: string): Promise<Spare[]> {
    const notes = (await namesIn(this.#shelf)).map((name) => join(this.#shelf, name, 'spare.json')).filter(existsSync)
    const spares = await Promise.all(
      notes.map(async (path) => ({ ...(JSON.parse(await readFile(path, 'utf8')) as Note), folder: dirname(path) })),
    )
    return spares.filter((spare) => spare.projectId === (projectId ?? spare.projectId))
  }

  /** The folders of spares that were withdrawn, or never finished. */
  async #leftovers(): Promise<string[]> {
    const folders = (await namesIn(this.#shelf)).map((name) => join(this.#shelf, name))
    return folders.filter((folder) => !existsSync(join(folder, 'spare.json')))
  }
}

async function withdraw({ folder }: Spare): Promise<string> {
  await move(join(folder, 'spare.json'), join(folder, 'draft.json'))
  return folder
}

/** Null where a spare could differ from a fresh worktree unnoticed, as under a sparse checkout or per-worktree settings. */
async function conditionsOf(repository: string): Promise<string | null> {
  const config = await readConfig(repository, '^(core|filter|lfs|index|attr|extensions|includeif)\\.')
  const varies = /^(core\.(sparsecheckout|ignorestat)|extensions\.worktreeconfig|includeif\.onbranch:.*)$/
  if (config.some(([name, value]) => varies.test(name) && value !== 'false')) return null
  // Whether such a filter runs depends on trust, which is given to a workspace's files.
  if ((await ownProgramsIn(repository, {})).some(({ setting }) => setting.startsWith('filter.'))) return null
  const named = config.findLast(([name]) => name === 'core.attributesfile')?.[1]
  const global = expandHome(named ?? join(configHome(process.env), 'git', 'attributes'), homedir())
  const attributes = [global, join(repository, 'info', 'attributes')].map(
    (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs,
  )
  return createHash('sha256')
    .update(JSON.stringify([config, attributes, process.umask()]))
    .digest('hex')
}

/** Git rewrites no unchanged file when only its attributes change. False too once the spare's commit is collected. */
async function fits(spare: Spare, repository: string, commit: string, conditions: string | null): Promise<boolean> {
  if (spare.conditions !== conditions) return false
  if (spare.commit === commit) return true
  const args = ['diff-tree', '-r', '--quiet', spare.commit, commit, '--', ':(glob)**/.gitattributes', '.lfsconfig']
  return (await gitOn(repository, args, { expect: [0, 1, 128] })).exitCode === 0
}
