import { resolveCommit } from './refs.ts'
import { gitOn, withoutPrompts } from './run.ts'

export interface DefaultBranch {
  readonly name: string
  readonly ref: string
  /** Null for a local branch. */
  readonly remote: string | null
}

const fetchTimeoutMs = 60_000

/** Origin's HEAD, upstream's, main or master: the first that exists. */
export async function findDefaultBranch(repository: string): Promise<DefaultBranch | null> {
  for (const remote of ['origin', 'upstream']) {
    const prefix = `refs/remotes/${remote}/`
    const ref = (await gitOn(repository, ['symbolic-ref', '-q', `${prefix}HEAD`], { expect: [0, 1] })).stdout.trim()
    if (ref.startsWith(prefix)) return { name: ref.slice(prefix.length), ref, remote }
  }
  for (const name of ['main', 'master']) {
    const ref = `refs/heads/${name}`
    if (await resolveCommit(repository, ref)) return { name, ref, remote: null }
  }
  return null
}

export async function fetchBranch(
  repository: string,
  branch: DefaultBranch,
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  if (!branch.remote) return
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-gc']
  await gitOn(repository, ['fetch', ...flags, branch.remote, `+refs/heads/${branch.name}:${branch.ref}`], {
    env: withoutPrompts(env),
    timeoutMs: fetchTimeoutMs,
    signal,
  })
}
