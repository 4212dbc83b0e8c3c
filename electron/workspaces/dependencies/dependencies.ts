import { existsSync } from 'node:fs'
import { mkdir, rmdir } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import type { CopyRecord } from '../../db/dependencies.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { listIgnored } from '../../git/list-ignored.ts'
import { hasSubmodules, listSubmodules } from '../../git/submodules.ts'
import { parentOf } from '../../snapshots/paths.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Background } from '../../system/background.ts'
import type { Variables } from '../../system/environment.ts'
import { move, namesIn } from '../../system/folders.ts'
import { canonical } from '../../system/paths.ts'
import { Services } from '../services.ts'
import type { Task } from '../tasks.ts'
import { Copier } from './copier/thread.ts'
import { type Dependency, findDependencies, findInstalledFiles, isCache } from './find.ts'
import { noteCopiedLocks } from './lock-notes.ts'
import { copyInstalledFile, movesOf, welcomeIn } from './placing.ts'
import type { Move } from './relocate.ts'
import { NoRoomError, Shelf, type ShelfNeeds } from './shelf.ts'
import { variablesIn } from './variables.ts'

type DependencyNeeds = ShelfNeeds & { readonly background: Background; readonly leaving: AbortSignal }

export interface Supplying {
  /** The folder of the workspace whose dependencies are copied. */
  readonly parent: string
  /** The caller's, before `Workspace.variables`. */
  readonly env: Variables
  /** What git ignores in the parent, if that is known already. */
  readonly ignored?: readonly string[]
  /** Also overwrites the dependencies that the worktree has, so it is only for one that holds nobody's work. */
  readonly replaces?: boolean
}

/** Gives worktrees private copies of their parents' dependencies, and takes them back. */
export class Dependencies {
  readonly shelf: Shelf
  readonly #needs: DependencyNeeds
  readonly #places = pLimit(availableParallelism())
  readonly #upkeep: Services<'stock'>
  #supplying = 0

  constructor(needs: DependencyNeeds) {
    this.#needs = needs
    this.shelf = new Shelf(needs)
    this.#upkeep = new Services(needs.background)
  }

  copiesIn(workspaceId: string): CopyRecord[] {
    return this.#needs.db.copies.all().filter((copy) => copy.workspaceId === workspaceId)
  }

  /** A folder arrives whole or not at all, and one that does not is a warning. Only a cancel throws. */
  async supply(worktree: WorkspaceRecord, supplying: Supplying, task: Task): Promise<string[]> {
    const { parent, env, replaces } = supplying
    const { db } = this.#needs
    const repository = db.workspaces.repositoryOf(worktree)
    const isBare = parent === db.projects.repositoryOf(worktree.projectId)
    if (!repository || isBare || parent === worktree.directory || !existsSync(parent)) return []
    const submodules = hasSubmodules(parent) && existsSync(join(parent, '.git')) ? await listSubmodules(parent) : []
    const ignored = [...(supplying.ignored ?? (await listIgnored(parent, repository)))]
    for (const folder of submodules)
      for (const path of await listIgnored(join(parent, folder), repository)) ignored.push(`${folder}/${path}`)
    const found = findDependencies(parent, ignored, this.#asSeenIn(parent, env))
    const files = findInstalledFiles(ignored, found)
    if (found.length + files.length === 0) return []

    const warnings: string[] = []
    const copied: string[] = []
    const copier = new Copier(task.signal)
    const moves = [{ from: parent, to: worktree.directory }, ...found.flatMap((it) => movesOf(it, worktree.directory))]
    const attempt = async (path: string, copy: () => Promise<boolean>, isOptional = false): Promise<void> => {
      try {
        if (await copy()) copied.push(path)
      } catch (error) {
        task.signal.throwIfAborted()
        if (!isOptional || !(error instanceof NoRoomError)) warnings.push(`${path} was not copied: ${messageOf(error)}`)
      }
    }
    await this.#inTurn(task.signal, async () => {
      for (const dependency of await welcomeIn(worktree.directory, found, submodules, replaces)) {
        const copy = async (): Promise<boolean> => {
          const isSettled = await this.#deliver(copier, worktree, dependency, moves, task)
          if (!isSettled && !isCache(dependency))
            warnings.push(`${dependency.path} kept changing while it was copied. If it does not work, install again.`)
          return true
        }
        await attempt(dependency.path, copy, isCache(dependency))
      }
      for (const path of files) await attempt(path, () => copyInstalledFile(parent, worktree.directory, path, replaces))
    }).finally(() => copier.close())
    noteCopiedLocks(db, worktree, parent, new Set(copied.map(parentOf)))
    return warnings
  }

  /** Before a removal or a reset: takes out the copies that nobody has changed, which can be made again. */
  async takeBack({ id, directory }: WorkspaceRecord): Promise<void> {
    const { db, leaving, background } = this.#needs
    const copies = this.copiesIn(id)
    db.lockNotes.delete(id)
    if (copies.length === 0) return
    const copier = new Copier(leaving)
    const takeOut = async (copy: CopyRecord): Promise<void> => {
      const [folder, place] = [join(directory, copy.path), this.shelf.placeOf(copy)]
      const canBeMadeAgain = existsSync(copy.source) && existsSync(folder) && (await canonical(folder)) === folder
      if (canBeMadeAgain && (await copier.isUntouched({ ...place, folder }))) await move(folder, place.folder)
      else db.copies.put(copy)
    }
    for (const copy of copies) {
      // One that fails goes to the trash with the rest.
      const taking = this.shelf.use(copy, copy, takeOut)
      await taking.catch((error: unknown) => background(`Checking ${copy.path}`, Promise.reject(error)))
    }
    await copier.close()
    background('Clearing away dependencies', this.shelf.sweep())
  }

  /** Prepares spares of a worktree's larger copies in the background. */
  stock(workspaceId: string): void {
    // The last creation of a burst does it.
    if (this.#supplying > 0) return
    this.#upkeep.start('stock', 'Preparing spare dependencies', async (signal) => {
      const copier = new Copier(signal)
      try {
        await this.shelf.sweep()
        for (const copy of this.copiesIn(workspaceId)) await this.#stock(copier, copy)
      } catch (error) {
        if (!signal.aborted) throw error
      } finally {
        await copier.close()
      }
    })
  }

  stocked(): Promise<void> {
    return this.#upkeep.ended('stock')
  }

  close(): Promise<void> {
    return this.#upkeep.close()
  }

  /** A sub-agent's caller still names the environment of the workspace that it started in. */
  #asSeenIn(parent: string, env: Variables): Variables {
    const record = this.#needs.db.workspaces.at(parent)
    return record ? variablesIn(this.#needs.db, record, env) : env
  }

  /** Spares wait meanwhile: half of one is worth more to a worktree than a race with its making. */
  async #inTurn(signal: AbortSignal, job: () => Promise<void>): Promise<void> {
    const [began, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
    this.#supplying++
    try {
      await this.#upkeep.stop()
      void this.#places(() => {
        began.resolve()
        return ended.promise
      })
      await unlessAborted(began.promise, signal)
      await job()
    } finally {
      ended.resolve()
      this.#supplying--
    }
  }

  async #deliver(
    copier: Copier,
    { id: workspaceId, projectId, directory }: WorkspaceRecord,
    dependency: Dependency,
    moves: readonly Move[],
    task: Task,
  ): Promise<boolean> {
    const { db } = this.#needs
    const { path, source, isOutside = false } = dependency
    const target = join(directory, path)
    task.step(`Copying ${path}`)
    const hasOwn = (await namesIn(target)).length > 0
    const own = this.copiesIn(workspaceId).find((copy) => copy.path === path)
    if (own && !hasOwn) db.copies.delete(own.id)
    const earlier = hasOwn ? own : this.shelf.spares({ projectId, path })[0]
    return this.shelf.use(earlier, { ...dependency, projectId }, async (copy) => {
      const place = this.shelf.placeOf(copy)
      if (hasOwn) await move(target, place.folder)
      const isSettled = await copier.mirror(
        { ...place, source, moves, hidesItself: isOutside },
        {
          reserve: async (files, bytes) => this.shelf.reserve(copy.id, { files, bytes }, !isCache(copy)),
          alive: (done, total) => total > 0 && task.step(`Copying ${path}: ${Math.floor((100 * done) / total)}%`),
        },
      )
      await mkdir(dirname(target), { recursive: true })
      if (existsSync(target)) await rmdir(target)
      await move(place.folder, target)
      const isCopied = (it: CopyRecord): boolean =>
        it.workspaceId !== null && join(db.workspaces.get(it.workspaceId).directory, it.path) === source
      const original = db.copies.all().findLast(isCopied)?.original ?? source
      db.copies.update(copy.id, { workspaceId, original, madeAt: Date.now() })
      return isSettled
    })
  }

  async #stock(copier: Copier, model: CopyRecord): Promise<void> {
    const whole = (): number => this.shelf.spares(model).filter(({ madeAt }) => madeAt).length
    for (let missing = this.shelf.wantedOf(model) - whole(); missing > 0 && existsSync(model.source); missing--) {
      const half = this.shelf.spares(model).find(({ madeAt }) => !madeAt)
      const making = this.shelf.use(half, model, async (copy) => {
        await copier.mirror(
          { ...this.shelf.placeOf(copy), source: copy.source, moves: [], hidesItself: false },
          { reserve: async (files, bytes) => this.shelf.reserve(copy.id, { files, bytes }, false), alive() {} },
        )
        this.#needs.db.copies.update(copy.id, { madeAt: Date.now() })
      })
      await making.catch((error: unknown) => {
        if (!(error instanceof NoRoomError) && existsSync(model.source)) throw error
      })
    }
  }
}
