import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { git } from '../../git/run.ts'
import { newId } from '../../system/ids.ts'
import { ancestorsOf, childOf, pathFromBytes } from '../paths.ts'
import { patternsIn, statOf } from '../disk.ts'

/** What a repository in the workspace, the outermost or a nested one, says about ignoring. */
export interface Repository {
  /** The patterns of `core.excludesFile`, then those of `info/exclude`. */
  readonly excludes: string
  readonly ignoreCase: boolean
  /** The paths that are tracked although a pattern matches them, and their folders. */
  readonly tracked: ReadonlySet<string>
  /** Where its packs are, unless their ids are of another kind than the store's. */
  readonly packs: string | null
  /** Why git could not tell all of this. */
  readonly failure: string | null
  /** The files that all this was read from, and how they were then. */
  readonly sources: readonly string[]
  readonly stamp: string
}

function stampOf(sources: readonly string[]): string {
  return sources
    .map(statOf)
    .map((stats) => (stats?.isDirectory() ? stats.ino : `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`))
    .join()
}

export function isOutdated(repository: Repository): boolean {
  return stampOf(repository.sources) !== repository.stamp
}

/** Everything that decides what the repository ignores, as text to compare. */
export function summaryOf({ excludes, ignoreCase, tracked }: Repository): string {
  return JSON.stringify([excludes, ignoreCase, [...tracked]])
}

/** Reads the repository whose `.git` is in `folder`, as far as git can. The turn that mends it needs a backup too. */
export async function readRepository(root: string, folder: string): Promise<Repository> {
  const directory = join(root, folder)
  const dotGit = join(directory, '.git')
  // A child process cannot start in a folder whose name is not text.
  let failure = folder.isWellFormed() ? null : "the folder's name is not valid text"
  const ask = async (args: string[], env = {}): Promise<string | null> => {
    if (!folder.isWellFormed() || !statOf(dotGit)) return ''
    const options = { env: { ...env, GIT_CEILING_DIRECTORIES: dirname(directory) }, expect: [0, 1, 128] }
    const { exitCode, bytes, stderr } = await git(directory, args, options)
    // `config` answers so for a setting that is not set.
    if (exitCode === 0 || (exitCode === 1 && stderr === '')) return pathFromBytes(bytes)
    failure ??= stderr.split('\n')[0]!
    return null
  }

  const wanted = ['objects/pack', 'info/exclude', 'index', 'config'].flatMap((name) => ['--git-path', name])
  const [places, excludesFile, ignoreCase] = await Promise.all([
    ask(['rev-parse', '--show-object-format', ...wanted]),
    ask(['config', '--type=path', '--get', 'core.excludesFile']),
    ask(['config', '--type=bool', '--get', 'core.ignoreCase']),
  ])
  const [format, ...relative] = places?.trimEnd().split('\n') ?? []
  const [packs, exclude, ...others] = relative.map((path) => resolve(directory, path))
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore')
  const patternFiles = exclude ? [resolve(directory, excludesFile?.trimEnd() || usual), exclude] : []
  const sources = [
    dotGit,
    ...patternFiles,
    ...(exclude ? others : ['HEAD', 'index', 'config'].map((name) => join(dotGit, name))),
  ]
  const stamp = stampOf(sources)

  const list = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']
  // Where the index is damaged, the last commit still tells most of what is tracked.
  const withoutIndex = { GIT_INDEX_FILE: join(directory, newId()) }
  const listed = (await ask(list)) ?? (await ask([...list, '--with-tree=HEAD'], withoutIndex)) ?? ''
  const paths = listed.split('\0').flatMap((path) => (path ? [childOf(folder, path)] : []))
  return {
    excludes: patternFiles.map(patternsIn).join('\n'),
    ignoreCase: ignoreCase?.trim() === 'true',
    tracked: new Set(paths.flatMap((path) => [...ancestorsOf(path), path])),
    packs: format === 'sha1' && packs ? packs : null,
    failure,
    sources,
    stamp,
  }
}
