import { hash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { ancestorsOf } from '../paths.ts'
import { writeDurably } from '../store/durable-files.ts'

/** The paths in ignored folders that are captured all the same. They stay so, or their turns could not be reverted. */
export class Included {
  readonly #store: string
  readonly #paths: Set<string>

  constructor(store: string, root: string) {
    this.#store = store
    const file = this.#fileFor(root)
    try {
      this.#paths = new Set(existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as string[]) : [])
    } catch (error) {
      const message = `Cannot read ${file} (${messageOf(error)}). Delete it: it only lists the files in ignored folders that agents have written.`
      throw new PleachError('SnapshotError', message)
    }
  }

  /** True also for the folders that lead to an included path. */
  has(path: string): boolean {
    return this.#paths.has(path)
  }

  add(path: string): void {
    for (const each of [...ancestorsOf(path), path]) this.#paths.add(each)
  }

  save(root: string): Promise<void> {
    return writeDurably(this.#store, this.#fileFor(root), JSON.stringify([...this.#paths]))
  }

  #fileFor(root: string): string {
    return join(this.#store, 'included', `${hash('sha1', root)}.json`)
  }
}
