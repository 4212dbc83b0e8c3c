import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { aloneIn } from '../system/locks.ts'
import { canonical } from '../system/paths.ts'
import { copyRepository, gitFolderOf, obtainCommit } from './local-copies.ts'
import { git, withoutPrompts, type GitOptions } from './run.ts'
import { listWorktrees } from './worktree-list.ts'

interface Submodule {
  readonly name: string
  readonly path: string
  readonly commit: string
}

/** Another checkout of the same repository. Its git folder keeps its submodules' even after a `deinit`. */
interface Neighbour {
  readonly folder: string
  readonly gitFolder: string
}

/** Given a submodule's path from the worktree and its recorded commit: the commit to check out, or null for none. */
export type SubmodulePicker = (path: string, recorded: string) => Promise<string | null>

const cloneTimeoutMs = 30 * 60_000

export function hasSubmodules(checkout: string): boolean {
  return existsSync(join(checkout, '.gitmodules'))
}

/** The recorded commit of each submodule, by path. */
async function readGitLinks(checkout: string): Promise<Map<string, string>> {
  const { stdout } = await git(checkout, ['ls-files', '--stage', '-z'])
  const links = stdout.matchAll(/(?:^|\0)160000 (\w+) \d\t([^\0]+)/g)
  return new Map(links.map(([, commit = '', path = '']) => [path, commit]))
}

/** The checked-out submodules at every depth, outer ones first, as paths from `checkout`. */
export async function listSubmodules(checkout: string): Promise<string[]> {
  const found: string[] = []
  for (const path of (await readGitLinks(checkout)).keys()) {
    const folder = join(checkout, path)
    // A link in a submodule's place leads to somebody else's repository.
    if (!existsSync(join(folder, '.git')) || (await canonical(folder)) !== folder) continue
    found.push(path, ...(await listSubmodules(folder)).map((inner) => `${path}/${inner}`))
  }
  return found
}

async function readSubmodules(checkout: string): Promise<Submodule[]> {
  const listing = ['config', '--file=.gitmodules', '-z', '--get-regexp', '^submodule\\..*\\.path$']
  const [links, { stdout }] = await Promise.all([readGitLinks(checkout), git(checkout, listing, { expect: [0, 1] })])
  return [...stdout.matchAll(/submodule\.([^\n]+)\.path\n([^\0]+)/g)].flatMap(([, name = '', path = '']) => {
    const commit = links.get(path)
    // Git too ignores a name that would lead out of its `modules` folder.
    return commit && !name.split(/[/\\]/).includes('..') ? { name, path, commit } : []
  })
}

/**
 * Checks out the submodules at every depth, from the copies that the repository's other checkouts have, and only
 * failing that from their remotes. One that fails does not stop the others.
 */
export async function updateSubmodules(
  repository: string,
  checkout: string,
  { env, signal, pick }: { env: Record<string, string>; signal?: AbortSignal; pick?: SubmodulePicker },
): Promise<void> {
  if (!hasSubmodules(checkout)) return
  const options = { env: withoutPrompts(env), timeoutMs: cloneTimeoutMs, signal }
  const failures: string[] = []

  async function fillAll(folder: string, prefix: string, neighbours: readonly Neighbour[]): Promise<void> {
    for (const { name, path, commit: recorded } of hasSubmodules(folder) ? await readSubmodules(folder) : []) {
      const commit = pick ? await pick(prefix + path, recorded) : recorded
      if (!commit) continue
      const inner = neighbours.map((it) => ({
        folder: join(it.folder, path),
        gitFolder: gitFolderOf(join(it.folder, path)) ?? join(it.gitFolder, 'modules', name),
      }))
      const copies = inner.map(({ gitFolder }) => gitFolder).filter((copy) => existsSync(join(copy, 'HEAD')))
      try {
        // This writes the configuration, which all of a repository's worktrees share.
        await aloneIn(repository, () => git(folder, ['submodule', '--quiet', 'init', '--', `:(literal)${path}`]))
        await fill(folder, { name, path, commit }, copies, options)
        await fillAll(join(folder, path), `${prefix}${path}/`, inner)
      } catch (error) {
        if (signal?.aborted) throw error
        failures.push(messageOf(error))
      }
    }
  }

  const listed = await aloneIn(repository, () => listWorktrees(repository))
  const neighbours = listed.flatMap(({ directory: folder }, index) => {
    const gitFolder = index === 0 ? repository : gitFolderOf(folder)
    return gitFolder && folder !== checkout ? { folder, gitFolder } : []
  })
  await fillAll(checkout, '', neighbours)
  if (failures.length > 0) throw new Error(failures.join('\n'))
}

async function fill(parent: string, submodule: Submodule, copies: string[], options: GitOptions): Promise<void> {
  const failures: string[] = []
  const note = (error: unknown): void => void failures.push(messageOf(error))
  if (await fillFromDisk(parent, submodule, copies, options).catch(note)) return
  const update = ['submodule', '--quiet', 'update', '--checkout', '--force', '--', `:(literal)${submodule.path}`]
  await git(parent, update, options).catch((cause: unknown) => {
    throw new Error([...failures, messageOf(cause)].join('\n'), { cause })
  })
}

/** Answers false if no copy has the commit. */
async function fillFromDisk(
  parent: string,
  { name, path, commit }: Submodule,
  copies: readonly string[],
  options: GitOptions,
): Promise<boolean> {
  const folder = join(parent, path)
  if ((await canonical(folder)) !== folder) throw new Error(`${folder} is a link, where a submodule should be.`)
  const present = gitFolderOf(folder)
  const own = present ?? join(gitFolderOf(parent) ?? '', 'modules', name)
  if (!existsSync(own) && copies[0]) await copyRepository(copies[0], own, options)
  if (!existsSync(own) || !(await obtainCommit(own, commit, copies, options))) return false
  if (!present) {
    const way = (from: string, to: string): string => relative(from, to).replaceAll(sep, '/')
    await git(parent, ['config', `--file=${join(own, 'config')}`, 'core.worktree', way(own, folder)])
    await writeFile(join(folder, '.git'), `gitdir: ${way(folder, own)}\n`)
  }
  await git(folder, ['checkout', '--quiet', '--force', '--no-recurse-submodules', '--detach', commit, '--'], options)
  return true
}
