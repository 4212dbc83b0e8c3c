import { dirname, join, resolve } from 'node:path'
import { git } from '../../git/run.ts'
import { newId } from '../../system/ids.ts'
import { configHome } from '../../system/user-home.ts'
import { textOf, statOf } from '../disk.ts'
import { ancestorsOf, childOf, pathFromBytes } from '../paths.ts'
import { linkPacks } from '../store/packs.ts'
import type { Pass } from './pass.ts'

function stampOf(sources: readonly string[]): string {
  return sources
    .map(statOf)
    .map((stats) => (stats?.isDirectory() ? stats.ino : `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`))
    .join()
}

/** What a repository in the workspace, the outermost or a nested one, says about ignoring. */
export class Repository {
  /** The folder that holds its `.git`. */
  readonly folder: string
  /** The patterns of `core.excludesFile`, then those of `info/exclude`. */
  excludes = ''
  ignoreCase = false
  /** The paths that are tracked although a pattern matches them, and their folders. */
  tracked: ReadonlySet<string> = new Set()
  /** Why git could not tell all of this. */
  failure: string | null = null
  ignoresFolders = false
  /** The files that all this was read from, and how they were then. */
  #sources: readonly string[] = []
  #stamp: string | null = null
  #readIn = 0
  #hasLinkedPacks = false

  constructor(folder: string) {
    this.folder = folder
  }

  isOutdated(): boolean {
    return stampOf(this.#sources) !== this.#stamp
  }

  /** Everything that decides what it ignores, as text to compare. */
  summary(): string {
    return JSON.stringify([this.excludes, this.ignoreCase, [...this.tracked]])
  }

  /** Reads it once in a pass, as far as git can: the turn that mends a damaged one needs a backup too. */
  async read(pass: Pass): Promise<void> {
    if (this.#readIn === pass.number) return
    this.#readIn = pass.number
    this.failure = null
    const directory = join(pass.root, this.folder)
    const wanted = ['objects/pack', 'info/exclude', 'index', 'config'].flatMap((name) => ['--git-path', name])
    const [places, excludesFile, ignoreCase] = await Promise.all([
      this.#ask(directory, ['rev-parse', '--show-object-format', ...wanted]),
      this.#ask(directory, ['config', '--type=path', '--get', 'core.excludesFile']),
      this.#ask(directory, ['config', '--type=bool', '--get', 'core.ignoreCase']),
    ])
    const [format, ...relative] = places?.trimEnd().split('\n') ?? []
    const [packs, exclude, ...others] = relative.map((path) => resolve(directory, path))
    const usual = join(configHome(process.env), 'git', 'ignore')
    const patternFiles = exclude ? [resolve(directory, excludesFile?.trimEnd() || usual), exclude] : []
    const gitFiles = exclude ? others : ['HEAD', 'index', 'config'].map((name) => join(directory, '.git', name))
    this.#sources = [join(directory, '.git'), ...patternFiles, ...gitFiles]
    this.#stamp = stampOf(this.#sources)
    this.excludes = patternFiles.map(textOf).join('\n')
    this.ignoreCase = ignoreCase?.trim() === 'true'
    this.tracked = await this.#listTracked(directory)

    if (this.#hasLinkedPacks || format !== 'sha1' || !packs) return
    this.#hasLinkedPacks = true
    await linkPacks(pass.store, packs)
  }

  async #listTracked(directory: string): Promise<Set<string>> {
    const list = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']
    // Where the index is damaged, the last commit still tells most of what is tracked.
    const listed =
      (await this.#ask(directory, list)) ??
      (await this.#ask(directory, [...list, '--with-tree=HEAD'], { GIT_INDEX_FILE: join(directory, newId()) }))
    const paths = listed?.match(/[^\0]+/g)?.map((path) => childOf(this.folder, path))
    return new Set(paths?.flatMap((path) => [...ancestorsOf(path), path]))
  }

  async #ask(directory: string, args: readonly string[], env = {}): Promise<string | null> {
    // A child process cannot start in such a folder.
    if (!this.folder.isWellFormed()) this.failure = "the folder's name is not valid text"
    if (!this.folder.isWellFormed() || !statOf(join(directory, '.git'))) return null
    const options = { env: { ...env, GIT_CEILING_DIRECTORIES: dirname(directory) }, expect: [0, 1, 128] }
    const { exitCode, bytes, stderr } = await git(directory, args, options)
    // `config` answers so for a setting that is not set.
    if (exitCode === 0 || (exitCode === 1 && stderr === '')) return pathFromBytes(bytes)
    this.failure ??= stderr.split('\n')[0]!
    return null
  }
}
