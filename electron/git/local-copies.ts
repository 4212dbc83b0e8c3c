import { existsSync, readFileSync, statSync } from 'node:fs'
import { mkdir, rename } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { deleteFolder } from '../system/folders.ts'
import { linkKeys } from './crypt.ts'
import { synced } from './refs.ts'
import { git, gitOn, type GitOptions, type GitResult } from './run.ts'

// Both ends are folders that Pleach found, and no address from a `.gitmodules`.
const fromDisk = ['-c', 'protocol.file.allow=always']
const onlyFetch = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--update-shallow']
/** Settings that describe one copy's own folders, or that have been read in already. */
const notInherited = /^(core\.(worktree|bare|repositoryformatversion|sparsecheckout\w*)$|extensions\.|include(if)?\.)/

/** Git's folder for the checkout in `folder`, if that is one. */
export function gitFolderOf(folder: string): string | null {
  const pointer = join(folder, '.git')
  if (!existsSync(pointer)) return null
  if (statSync(pointer).isDirectory()) return pointer
  return resolve(folder, readFileSync(pointer, 'utf8').replace(/^gitdir: |[\r\n]+$/g, ''))
}

/** A submodule's repository may name a folder that is gone, where git would refuse to run. */
function gitOnCopy(copy: string, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  return gitOn(copy, ['--work-tree=.', ...args], options)
}

/** Unlike `cat-file`, this never has a partial clone download the commit. */
export async function hasCommit(copy: string, commit: string): Promise<boolean> {
  const args = ['rev-list', '--missing=allow-any', '--no-walk', commit, '--']
  return (await gitOnCopy(copy, args, { expect: [0, 128] })).stdout !== ''
}

/** Brings `commit` into `copy` from the first of `others` that has it. Answers false if none has. */
export async function obtainCommit(
  copy: string,
  commit: string,
  others: readonly string[],
  options: GitOptions,
): Promise<boolean> {
  if (await hasCommit(copy, commit)) return true
  for (const other of others) {
    if (!(await hasCommit(other, commit))) continue
    // Earlier protocols give out only the commits that a ref names.
    await gitOnCopy(copy, [...fromDisk, '-c', 'protocol.version=2', 'fetch', ...onlyFetch, other, commit], options)
    return true
  }
  return false
}

/** Brings `commit` from `other`, and holds it against `git gc` unless a ref of `copy` does already. */
export async function keepCommit(copy: string, commit: string, other: string): Promise<void> {
  await obtainCommit(copy, commit, [other], {})
  const holders = await gitOnCopy(copy, ['for-each-ref', '--count=1', `--contains=${commit}`])
  if (!holders.stdout) await gitOnCopy(copy, [...synced, 'update-ref', `refs/pleach/handed-over/${commit}`, commit])
}

/**
 * Makes `copy` a repository with the branches, remotes and settings of `original`, which it only reads. The objects are
 * hard links or copies and never borrowed, so nothing that happens to the original can take them away.
 */
export async function copyRepository(original: string, copy: string, options: GitOptions): Promise<void> {
  const draft = `${copy}.pleach-draft`
  await deleteFolder(draft)
  await mkdir(dirname(copy), { recursive: true })
  const clone = ['-c', 'clone.defaultRemoteName=origin', 'clone', '--quiet', '--bare', '--dissociate']
  await git(dirname(copy), [...fromDisk, ...clone, '--no-reject-shallow', original, draft], options)
  await gitOn(draft, ['config', '--remove-section', 'remote.origin'])
  const settings = (await gitOnCopy(original, ['config', '--local', '--includes', '--list', '-z'])).stdout
  const own = (await gitOn(draft, ['config', '--local', '--list', '-z'])).stdout.split('\0')
  for (const setting of settings.split('\0').filter((each) => !own.includes(each))) {
    const [name = '', ...value] = setting.split('\n')
    if (!notInherited.test(name))
      await gitOn(draft, ['config', '--add', name, value.length ? value.join('\n') : 'true'])
  }
  const remoteBranches = ['+refs/remotes/*:refs/remotes/*', '^refs/remotes/*/HEAD']
  await gitOn(draft, [...fromDisk, 'fetch', ...onlyFetch, original, ...remoteBranches], options)
  const heads = await gitOnCopy(original, ['for-each-ref', '--format=%(refname) %(symref)', 'refs/remotes/*/HEAD'])
  for (const [, ...pair] of heads.stdout.matchAll(/^(\S+) (\S+)$/gm)) await gitOn(draft, ['symbolic-ref', ...pair])
  await gitOn(draft, ['config', 'core.bare', 'false'])
  await linkKeys(original, draft)
  await rename(draft, copy)
}
