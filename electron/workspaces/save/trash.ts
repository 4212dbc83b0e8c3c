import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gigabyte } from '../../../shared/settings.ts'
import type { Save } from '../../db/saves.ts'
import { deleteFolder, folderBytes, move, namesIn } from '../../system/folders.ts'
import { aloneIn } from '../../system/locks.ts'
import { dayMs } from '../../system/time.ts'
import type { WorkspaceNeeds } from '../needs.ts'

const doomed = '.deleting'

/** Holds what removals and resets took away. An entry is named for the moment of its saving and for its save's id. */
export class Trash {
  readonly #needs: WorkspaceNeeds
  readonly #folder: string

  constructor(needs: WorkspaceNeeds) {
    this.#needs = needs
    this.#folder = needs.home.trash
  }

  /** Where an entry keeps the worktree's files, git's own state of it, and work that waits out a crash's mending. */
  placesOf({ trash }: Save): Record<'files' | 'git' | 'later', string> {
    const root = join(this.#folder, trash)
    return { files: join(root, 'files'), git: join(root, 'git'), later: join(root, 'later') }
  }

  /** Waits out a deletion that began before the journal named the entry. */
  settled(): Promise<void> {
    return aloneIn(this.#folder, async () => {})
  }

  /** Whether files arrived beside those that were saved, which no undo puts back. */
  async hasLateArrivals({ trash }: Save): Promise<boolean> {
    return (await namesIn(join(this.#folder, trash))).some((name) => name.startsWith('files-'))
  }

  async bytes(): Promise<number> {
    let bytes = 0
    for (const name of await this.#entries()) bytes += await this.#entryBytes(name)
    return bytes
  }

  /** Deletes the entries that are too old, and the oldest while the trash is too big. Answers with the bytes freed. */
  async emptyOld(signal?: AbortSignal): Promise<number> {
    const { trashDays, trashGigabytes } = this.#needs.settings().limits
    let kept = 0
    let freed = 0
    for (const [index, name] of (await this.#entries()).toReversed().entries()) {
      signal?.throwIfAborted()
      const bytes = await this.#entryBytes(name)
      const tooOld = Date.now() - Number.parseInt(name) > trashDays * dayMs
      // The latest stays whatever its size: its Undo may be on the screen.
      const tooBig = index > 0 && kept + bytes > trashGigabytes * gigabyte
      if (name.endsWith(doomed) || tooOld || tooBig) freed += (await this.delete(name)) ? bytes : 0
      else kept += bytes
    }
    return freed
  }

  /** Answers false for an entry that is gone already, or that an operation under way still needs. */
  async delete(name: string): Promise<boolean> {
    const path = join(this.#folder, name)
    const renamed = name.endsWith(doomed) ? path : path + doomed
    // Renamed first, so that an undo finds all of an entry or none of it.
    const claimed = await aloneIn(this.#folder, async () => {
      if (this.#isInUse(name) || !existsSync(path)) return false
      await move(path, renamed)
      return true
    })
    if (claimed) await deleteFolder(renamed)
    return claimed
  }

  async #entries(): Promise<string[]> {
    return (await namesIn(this.#folder)).filter((name) => /^\d+-/.test(name))
  }

  #isInUse(name: string): boolean {
    const save = this.#needs.db.saves.find(name.slice(name.indexOf('-') + 1))
    const underWay = this.#needs.db.journal.all().flatMap(({ effects, next }) => effects.slice(next))
    return underWay.some((effect) => effect.type === 'worktree' && effect.workspaceId === save?.workspaceId)
  }

  /** A finished entry no longer changes, so it is measured once. */
  async #entryBytes(name: string): Promise<number> {
    const path = join(this.#folder, name)
    const note = join(path, 'bytes')
    const known = await aloneIn(this.#folder, async () => (existsSync(note) ? readFile(note, 'utf8') : ''))
    if (known) return Number(known)
    const finished = !this.#isInUse(name) && !name.endsWith(doomed)
    const bytes = await folderBytes(path)
    await aloneIn(this.#folder, async () => {
      if (finished && existsSync(path)) await writeFile(note, String(bytes))
    })
    return bytes
  }
}
