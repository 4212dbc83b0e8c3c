import { existsSync, globSync, readFileSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { gitFolderOf } from '../local-copies.ts'
import { branchOf, readConfig } from '../refs.ts'
import { git } from '../run.ts'
import type { GitState } from './changes.ts'
import { readStaged } from './index-entries.ts'
import { readUnderWay, underWayNames, underWayRefs } from './under-way.ts'

/** Git's own folder for a checkout, and the one that its worktrees share, as gitrepository-layout has them. */
export function foldersOf(checkout: string): { own: string; shared: string } {
  const own = gitFolderOf(checkout) ?? join(checkout, '.git')
  const pointer = join(own, 'commondir')
  return { own, shared: existsSync(pointer) ? resolve(own, readFileSync(pointer, 'utf8').trimEnd()) : own }
}

/** The objects that these names stand for, without those that stand for none. */
export async function findObjects(
  checkout: string,
  names: readonly string[],
): Promise<Map<string, { id: string; type: string }>> {
  if (names.length === 0) return new Map()
  const input = names.map((name) => `${name}\n`).join('')
  const { stdout } = await git(checkout, ['cat-file', '--batch-check=%(objectname) %(objecttype)'], { input })
  const answers = stdout.split('\n').map((line) => line.split(' '))
  const found = names.map(
    (name, index) => [name, { id: answers[index]?.[0] ?? '', type: answers[index]?.[1] ?? '' }] as const,
  )
  return new Map(found.filter(([, { type }]) => type !== 'missing' && type !== 'ambiguous'))
}

/** Newest first. */
export async function readReflog(
  checkout: string,
  ref: string,
  most = -1,
): Promise<{ id: string; message: string; subject: string }[]> {
  const args = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    `--max-count=${most}`,
    '--format=%H %gs%x00%s',
    ref,
    '--',
  ]
  const lines = (await git(checkout, args)).stdout.split('\n').filter(Boolean)
  return lines.map((line) => {
    const [entry = '', subject = ''] = line.split('\0')
    const space = entry.indexOf(' ')
    return { id: entry.slice(0, space), message: entry.slice(space + 1), subject }
  })
}

export async function readGitState(checkout: string): Promise<GitState> {
  const { own, shared } = foldersOf(checkout)
  const format = '--format=%(HEAD)%(refname) %(objectname) %(symref) %(worktreepath)'
  const [listed, heads, config] = await Promise.all([
    git(checkout, ['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/stash']),
    findObjects(checkout, ['HEAD', ...underWayRefs]),
    readConfig(shared, '^branch\\.'),
  ])
  const [values, elsewhere]: [Record<string, string>, Record<string, string>] = [{}, {}]
  let current: string | undefined
  // A symbolic ref, which has a third field, only follows another.
  for (const [, mark, ref = '', object = '', folder] of listed.stdout.matchAll(/^(.)(\S+) (\w+) {2}(.*)$/gm)) {
    values[ref] = object
    if (mark === '*') current = ref
    else if (folder) elsewhere[ref] = folder
  }
  const commit = heads.get('HEAD')?.id ?? ''
  const unborn = commit ? null : await branchOf(checkout)
  values.HEAD = `${current ?? (unborn ? `refs/heads/${unborn}` : '')} ${commit}`

  const stash = values['refs/stash'] ? (await readReflog(checkout, 'refs/stash')).toReversed() : []
  delete values['refs/stash']
  for (const { id, message } of stash) values[`stash:${id}`] = message
  for (const [path, entries] of await readStaged(checkout, commit)) values[`staged:${path}`] = entries
  heads.delete('HEAD')
  const underWay = readUnderWay(own, Object.fromEntries(heads.entries().map(([name, { id }]) => [name, id])))
  if (underWay) values.underWay = underWay
  return { values, elsewhere, stash: stash.map(({ id }) => id), config }
}

/**
 * Git replaces each of its files by a rename, so any change shows in the time of one of these. Its own folder is not
 * among them, since a mere `git status` makes a lock there.
 */
function watchedPaths(checkout: string): string[] {
  const { own, shared } = foldersOf(checkout)
  const found = globSync(['refs/{heads,tags}/**', 'worktrees/*'], { cwd: shared, withFileTypes: true })
  const folders = found.filter((entry) => entry.isDirectory()).map((entry) => join(entry.parentPath, entry.name))
  const isWorktree = (folder: string): boolean => dirname(folder) === join(shared, 'worktrees')
  return [
    ...[own, shared, ...folders.filter(isWorktree)].flatMap((it) => [join(it, 'HEAD'), join(it, 'reftable')]),
    ...['index', ...underWayNames].map((name) => join(own, name)),
    ...['config', 'packed-refs', 'refs', 'logs/refs', 'worktrees'].map((name) => join(shared, name)),
    ...folders.filter((folder) => !isWorktree(folder)),
  ]
}

function timesOf(paths: readonly string[]): number[] {
  return paths.map((path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0)
}

/** Runs git only when its folders have changed, so that a turn which leaves git alone pays a few `stat` calls. */
export class GitStateCache {
  #known: { checkout: string; paths: string[]; stamp: string; state: GitState } | undefined

  /** The same object for as long as nothing has changed. */
  unchanged(checkout: string): GitState | undefined {
    const known = this.#known
    return known?.checkout === checkout && timesOf(known.paths).join() === known.stamp ? known.state : undefined
  }

  /** Null without a repository. */
  async read(checkout: string): Promise<GitState | null> {
    if (!existsSync(join(checkout, '.git'))) return null
    const known = this.unchanged(checkout)
    if (known) return known
    const [now, paths] = [Date.now(), watchedPaths(checkout)]
    const times = timesOf(paths)
    const state = await readGitState(checkout)
    // Another change within the clock's tick would leave the same time. Some file systems keep only seconds.
    const isSettled = times.every((time) => time < now - (time % 1000 === 0 ? 2100 : 20))
    this.#known = isSettled ? { checkout, paths, stamp: times.join(), state } : undefined
    return state
  }
}
