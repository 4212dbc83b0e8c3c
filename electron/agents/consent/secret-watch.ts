import { realpathSync } from 'node:fs'
import { basename, relative, resolve, sep } from 'node:path'
import { escapeRegExp } from 'es-toolkit'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { maskSecrets } from '../secrets.ts'
import { EnvFileSearch, isEnvFile, isExample } from './env-files.ts'
import { readEnvFile, secretsIn } from './env-values.ts'

/** A process that takes the next turn in the same workspace need not list it again. */
let lastSearch: EnvFileSearch | undefined

export function searchEnvFiles(root: string): string[] {
  if (lastSearch?.root !== root) lastSearch = new EnvFileSearch(root)
  return lastSearch.run().files
}

/** A workspace's secret files and their values, for the length of one turn. */
export class SecretWatch {
  /** The providers' keys. */
  readonly keys: readonly string[]
  /** All that is to be masked. It only grows, and in place, so that output that is under way learns of a new value. */
  readonly values: string[]
  readonly #root: string
  readonly #secretAmong: (paths: readonly string[]) => Promise<string[]>
  readonly #isSecret = new Map<string, boolean>()
  /** The secret files that exist, by their own paths and by those that they link to. */
  #files = new Set<string>()
  #hasSearched = false

  constructor(root: string, keys: readonly string[], secretAmong: (paths: readonly string[]) => Promise<string[]>) {
    this.keys = keys
    this.values = [...keys]
    this.#root = root
    this.#secretAmong = secretAmong
  }

  /** Searches the workspace again, which takes some 5 ms for each thousand folders. */
  async refresh(): Promise<void> {
    this.#hasSearched = true
    await this.#examine(searchEnvFiles(this.#root))
  }

  /** Before a command's output begins to stream. `mask` catches up with what appears later. */
  async prepare(): Promise<void> {
    if (!this.#hasSearched) await this.refresh()
  }

  async #examine(found: readonly string[]): Promise<void> {
    const fresh = found.filter((path) => isEnvFile(path) && !this.#isSecret.has(path))
    const suspects = fresh.filter((path) => !isExample(path))
    // A stopped turn gets no answer, and its output must be masked all the same.
    const secret = suspects.length > 0 ? await this.#secretAmong(suspects).catch(() => suspects) : []
    for (const path of fresh) this.#isSecret.set(path, secret.includes(path))

    const pathsOf = (wanted: boolean): string[] =>
      [...this.#isSecret].flatMap(([path, isSecret]) => (isSecret === wanted && realPath(path) ? path : []))
    const files = pathsOf(true)
    this.#files = new Set(files.flatMap((path) => [path, realPath(path) ?? path]))
    // An example that the agent writes later cannot unmask a value, since none is ever taken off the list.
    for (const value of secretsIn(files.map(readEnvFile), pathsOf(false).map(readEnvFile)))
      if (!this.values.includes(value)) this.values.push(value)
  }

  /** Masks the output of a command that has ended, and may have made a secret file. `search` is one begun since. */
  async mask(output: string, search?: Promise<void>): Promise<string> {
    if (output === '') return output
    await (search ?? this.refresh())
    return maskSecrets(output, this.values)
  }

  /** As of the last `refresh`. */
  isSecret(path: string): boolean {
    return this.#files.has(path)
  }

  /** Those of these absolute paths that lead to a secret file, as the user knows them. */
  async among(paths: readonly string[]): Promise<string[]> {
    const real = paths.flatMap((path) => realPath(path) ?? [])
    await this.#examine([...paths, ...real])
    return this.#shown(real.filter((path) => this.#files.has(path)))
  }

  /**
   * The secret files that a line names, in any folder, by a pattern or through a link. The line is split rather than
   * parsed, which also finds a name inside a script, as in `python -c "open('.env')"`.
   */
  async namedIn(line: string, cwd: string): Promise<string[]> {
    const named = line.replaceAll(/--env-file(-if-exists)?[= ]\S+/g, '')
    const words = [named, named.replaceAll(/["'\\]/g, '')].flatMap((text) => text.split(/[\s"'`;&|<>(){},=:@]+/))
    const paths = [...new Set(words)].filter(Boolean).map((word) => resolve(cwd, word))
    const suspects = paths.flatMap((path) => [path, realPath(path) ?? path]).filter(isEnvFile)
    const patterns = paths.map((path) => basename(path)).filter((name) => /[*?]/.test(name) && /^\.|env/.test(name))
    if (suspects.length + patterns.length === 0) return []
    await this.refresh()
    await this.#examine(suspects)
    const names = [...suspects.map((path) => basename(path)), ...patterns]
    const fits = names.map((name) => new RegExp(`^${escapeRegExp(name).replaceAll(/\\([*?])/g, '.$1')}$`, 'i'))
    const matches = [...this.#files].filter((path) => fits.some((pattern) => pattern.test(basename(path))))
    const exact = matches.filter((path) => suspects.includes(path))
    return this.#shown(exact.length > 0 && patterns.length === 0 && !/\b(cd|pushd)\b/.test(line) ? exact : matches)
  }

  #shown(paths: readonly string[]): string[] {
    return [...new Set(paths)].map((path) => relative(this.#root, path).replaceAll(sep, '/'))
  }
}

function realPath(path: string): string | undefined {
  return path.includes('\0') ? undefined : unless(isOutOfReach, () => realpathSync.native(path))
}
