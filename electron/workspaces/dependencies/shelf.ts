import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { sumBy } from 'es-toolkit'
import { gigabyte, type Settings } from '../../../shared/settings.ts'
import type { Db } from '../../db/database.ts'
import type { CopyRecord } from '../../db/dependencies.ts'
import { deleteFolder, freeBytes, namesIn } from '../../system/folders.ts'
import type { Home } from '../../system/home.ts'
import { newId } from '../../system/ids.ts'
import { dayMs } from '../../system/time.ts'
import { sparesWanted } from '../spares-wanted.ts'
import type { Copy } from './copier/mirror.ts'
import { type Dependency, isCache } from './find.ts'

export interface ShelfNeeds {
  readonly db: Db
  readonly home: Home
  settings(): Settings
}

/** A smaller folder is copied before a spare would be checked. */
const fewestFiles = 500
const keepSparesMs = 7 * dayMs

export class NoRoomError extends Error {}

/**
 * Where copies are made and spares wait, and the account of the disk that all copies take. Whatever lies here is
 * compared with its source before a worktree gets it, so half a copy is only a stale spare.
 */
export class Shelf {
  readonly #needs: ShelfNeeds
  readonly #folder: string
  readonly #inUse = new Set<string>()

  constructor(needs: ShelfNeeds) {
    this.#needs = needs
    this.#folder = join(needs.home.root, 'dependencies')
  }

  placeOf({ id, kind }: CopyRecord): Copy {
    return { folder: join(this.#folder, id), ledger: join(this.#folder, `${id}.ledger`), kind }
  }

  /** The idle spares, of one folder or of all, the latest first. */
  spares(of?: { projectId: string; path: string }): CopyRecord[] {
    const idle = this.#needs.db.copies.all().filter(({ id, workspaceId }) => !workspaceId && !this.#inUse.has(id))
    const fitting = idle.filter(({ projectId, path }) => !of || (projectId === of.projectId && path === of.path))
    return fitting.toSorted((a, b) => (b.madeAt ?? 0) - (a.madeAt ?? 0))
  }

  /** How many spares a folder like this one deserves. */
  wantedOf(copy: CopyRecord): number {
    return copy.files < fewestFiles || isCache(copy) ? 0 : sparesWanted(this.#needs, copy.projectId)
  }

  /** Runs `job` as the only user of a copy, or of a new one. Unless it gives that to a workspace, it is a spare. */
  async use<Result>(
    earlier: CopyRecord | undefined,
    { projectId, path, source, kind }: Dependency & { projectId: string },
    job: (copy: CopyRecord) => Promise<Result>,
  ): Promise<Result> {
    const blank = { id: newId(), original: source, files: 0, bytes: 0, madeAt: null }
    const copy = this.#needs.db.copies.put({ ...(earlier ?? blank), projectId, path, source, kind, workspaceId: null })
    this.#inUse.add(copy.id)
    try {
      await mkdir(this.#folder, { recursive: true })
      return await job(copy)
    } finally {
      this.#inUse.delete(copy.id)
    }
  }

  /** Counts a copy against the limit before it is written. With `evicts`, spares make way for it. */
  reserve(id: string, size: { files: number; bytes: number }, evicts: boolean): void {
    const { db, settings } = this.#needs
    const { dependencyGigabytes } = settings().limits
    const growth = size.bytes - db.copies.get(id).bytes
    const over = (): number => this.bytes() + growth - dependencyGigabytes * gigabyte
    const spares = evicts ? this.spares() : []
    if (growth > 0 && over() > sumBy(spares, ({ bytes }) => bytes)) {
      const way = 'Remove a worktree, or raise limits.dependencyGigabytes.'
      throw new NoRoomError(`the copies of dependencies would take more than ${dependencyGigabytes} GB. ${way}`)
    }
    if (growth + Math.min(growth, gigabyte) > freeBytes(this.#folder))
      throw new NoRoomError('the disk would be nearly full. Free some space.')
    for (const spare of spares.toReversed()) if (over() > 0) db.copies.delete(spare.id)
    db.copies.update(id, size)
  }

  bytes(): number {
    const there = this.#needs.db.copies.all().filter((copy) => this.#isThere(copy))
    return sumBy(there, ({ bytes }) => bytes)
  }

  /** Deletes the spares that are too many or too old, and what a crash left. Answers with the bytes freed. */
  async sweep(): Promise<number> {
    const { db, settings } = this.#needs
    const before = this.bytes()
    for (const copy of db.copies.all()) {
      const mayReturn = copy.workspaceId && db.saves.findRemoval(copy.workspaceId)
      if (!this.#isThere(copy) && !mayReturn) db.copies.delete(copy.id)
    }
    for (const spare of this.spares().toReversed()) {
      const isOld = spare.madeAt !== null && Date.now() - spare.madeAt > keepSparesMs
      const isExtra =
        this.spares(spare).length > this.wantedOf(spare) ||
        this.bytes() > settings().limits.dependencyGigabytes * gigabyte
      if (isOld || isExtra || !db.projects.isOpen(spare.projectId)) db.copies.delete(spare.id)
    }
    const freed = before - this.bytes()
    for (const name of await namesIn(this.#folder)) {
      if (!db.copies.find(name.replace(/\..*/, ''))) await deleteFolder(join(this.#folder, name))
    }
    return freed
  }

  #isThere(copy: CopyRecord): boolean {
    if (this.#inUse.has(copy.id)) return true
    if (!copy.workspaceId) return existsSync(this.placeOf(copy).folder)
    const { status, directory } = this.#needs.db.workspaces.get(copy.workspaceId)
    return status !== 'removed' && existsSync(join(directory, copy.path))
  }
}
