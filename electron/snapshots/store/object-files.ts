import { lstatSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

export function packFolder(store: string): string {
  return join(store, 'objects', 'pack')
}

export function looseFile(store: string, id: string): string {
  return join(store, 'objects', id.slice(0, 2), id.slice(2))
}

export function idOfLoose(file: string): string {
  return basename(dirname(file)) + basename(file)
}

function filesIn(folder: string): string[] {
  return readdirSync(folder).map((name) => join(folder, name))
}

export function looseFiles(store: string): string[] {
  return filesIn(join(store, 'objects'))
    .filter((folder) => /^[0-9a-f]{2}$/.test(basename(folder)))
    .flatMap(filesIn)
}

/** The packs, their indexes and whatever else git keeps beside them. */
export function packFiles(store: string): string[] {
  return filesIn(packFolder(store))
}

export function besidePack(pack: string, extension: string): string {
  return pack.replace(/pack$/, extension)
}

/** The size of a file that is the store's alone. A linked pack counts once the user's repository has let go of it. */
export function ownSize(file: string): number | null {
  const stats = lstatSync(file, { throwIfNoEntry: false })
  return stats?.nlink === 1 ? stats.size : null
}

/** Notices when a file that backups rely on is deleted or cut short while the store is open. */
export class FileSizes {
  readonly #store: string
  readonly #sizes = new Map<string, number>()
  #lookedAt = 0

  constructor(store: string) {
    this.#store = store
    this.noteAll()
  }

  note(file: string): void {
    const size = this.#sizes.get(file) ?? sizeOf(file)
    if (size !== undefined) this.#sizes.set(file, size)
  }

  notePacks(): void {
    for (const file of packFiles(this.#store)) if (/pack-\w+\.(pack|idx)$/.test(file)) this.note(file)
  }

  noteAll(): void {
    this.#sizes.clear()
    for (const file of [join(this.#store, 'HEAD'), ...looseFiles(this.#store)]) this.note(file)
    this.notePacks()
  }

  forget(file: string): void {
    this.#sizes.delete(file)
  }

  /** A store of many files is looked at less often, so that looking takes no more than a hundredth of the time. */
  haveChanged(): boolean {
    const pauseMs = Math.floor(this.#sizes.size / 100) * 50
    if (performance.now() < this.#lookedAt + pauseMs) return false
    this.#lookedAt = performance.now()
    return this.#sizes.entries().some(([file, size]) => sizeOf(file) !== size)
  }
}

function sizeOf(file: string): number | undefined {
  return lstatSync(file, { throwIfNoEntry: false })?.size
}
