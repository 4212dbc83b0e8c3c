import { existsSync, lstatSync } from 'node:fs'
import { open, realpath, symlink } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { statsOf } from '../system/stats.ts'
import { git } from './run.ts'
import { findEntry } from './worktree-list.ts'

const header = Buffer.from('\0GITCRYPT\0')

/** Where git-crypt looks for its keys: in a checkout's own git folder, and not in the one that worktrees share. */
export const keysIn = (gitFolder: string): string => join(gitFolder, 'git-crypt')

/** A link and no copy, so that `git-crypt lock` leaves no key behind, and none goes to the trash. */
export async function linkKeys(from: string, to: string): Promise<void> {
  if (!existsSync(keysIn(from)) || lstatSync(keysIn(to), { throwIfNoEntry: false })) return
  await symlink(relative(await realpath(to), await realpath(keysIn(from))), keysIn(to), 'junction')
}

/** Lets git-crypt find the repository's keys from a worktree. Runs in the repository's queue. */
export async function shareKeys(repository: string, directory: string): Promise<void> {
  const entry = existsSync(keysIn(repository)) && (await findEntry(repository, directory))
  if (entry) await linkKeys(repository, entry)
}

/** Those of `paths` that git-crypt is to encrypt, each with the name of its filter. */
export async function secretsAmong(checkout: string, paths: readonly string[]): Promise<Map<string, string>> {
  const { stdout } = await git(checkout, ['check-attr', '-z', '--stdin', 'filter'], { input: paths.join('\0') })
  const answers = stdout.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)
  return new Map(
    answers.flatMap(([, path = '', filter = '']) => (/^git-crypt(-|$)/.test(filter) ? [[path, filter]] : [])),
  )
}

/**
 * The secrets among `paths` that are plain although their key is locked, or encrypted although it is not: git-crypt
 * rewrites only the checkout that it runs in. Git would commit the first unencrypted, and encrypt the second twice.
 */
export async function staleSecrets(checkout: string, paths: readonly string[]): Promise<string[]> {
  const secrets = await secretsAmong(checkout, paths)
  if (secrets.size === 0) return []
  const listing = ['config', '--name-only', '--get-regexp', '^filter\\.git-crypt.*\\.clean$']
  const unlocked = (await git(checkout, listing, { expect: [0, 1] })).stdout.split('\n')
  const stale = []
  for (const [path, filter] of secrets) {
    const file = join(checkout, path)
    if (!(await statsOf(file))?.isFile()) continue
    if ((await isEncrypted(file)) === unlocked.includes(`filter.${filter}.clean`)) stale.push(path)
  }
  return stale
}

async function isEncrypted(file: string): Promise<boolean> {
  await using handle = await open(file)
  return (await handle.read(Buffer.alloc(header.length), 0, header.length, 0)).buffer.equals(header)
}
