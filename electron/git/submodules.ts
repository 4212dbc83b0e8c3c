import { existsSync } from 'node:fs'
import { join } from 'node:path'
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

/** Writes the submodules' addresses to the configuration, which all of a repository's worktrees share. */
export async function initSubmodules(checkout: string): Promise<void> {
  await git(checkout, ['submodule', '--quiet', 'init'])
}

/** Checks out the recorded commit of every initialised submodule, and of all those nested in them. */
export async function updateSubmodules(
  checkout: string,
  env: Record<string, string>,
  signal?: AbortSignal,
): Promise<void> {
  const options = { env: withoutPrompts(env), timeoutMs: cloneTimeoutMs, signal }
  const update = ['submodule', '--quiet', 'update', '--checkout', '--force']
  await git(checkout, update, options)
  for (const path of await listSubmodules(checkout)) {
    const folder = join(checkout, path)
    if (hasSubmodules(folder)) await git(folder, [...update, '--init', '--recursive'], options)
  }
}
