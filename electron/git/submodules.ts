import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { aloneIn } from '../system/locks.ts'
import { canonical } from '../system/paths.ts'
import { git, withoutPrompts } from './run.ts'

const cloneTimeoutMs = 30 * 60_000

export function hasSubmodules(checkout: string): boolean {
  return existsSync(join(checkout, '.gitmodules'))
}

/** The checked-out submodules at every depth, outer ones first, as paths from `checkout`. */
export async function listSubmodules(checkout: string): Promise<string[]> {
  const { stdout } = await git(checkout, ['ls-files', '--stage', '-z'])
  const paths = stdout
    .split('\0')
    .flatMap((line) => (line.startsWith('160000 ') ? line.slice(line.indexOf('\t') + 1) : []))
  const found: string[] = []
  for (const path of new Set(paths)) {
    const folder = join(checkout, path)
    // A link in a submodule's place leads to somebody else's repository.
    if (!existsSync(join(folder, '.git')) || (await canonical(folder)) !== folder) continue
    found.push(path, ...(await listSubmodules(folder)).map((inner) => `${path}/${inner}`))
  }
  return found
}

/** Checks out the recorded commit of every submodule, and of all those nested in them. Without `init`, only of those in use. */
export async function updateSubmodules(
  repository: string,
  checkout: string,
  { env, init, signal }: { env: Record<string, string>; init: boolean; signal?: AbortSignal },
): Promise<void> {
  if (!hasSubmodules(checkout)) return
  // This writes the configuration, which all of a repository's worktrees share.
  if (init) await aloneIn(repository, () => git(checkout, ['submodule', '--quiet', 'init']))
  const options = { env: withoutPrompts(env), timeoutMs: cloneTimeoutMs, signal }
  const update = ['submodule', '--quiet', 'update', '--checkout', '--force']
  await git(checkout, update, options)
  for (const path of await listSubmodules(checkout)) {
    const folder = join(checkout, path)
    if (hasSubmodules(folder)) await git(folder, [...update, '--init', '--recursive'], options)
  }
}
