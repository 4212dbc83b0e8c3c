import { messageOf } from '../../shared/errors.ts'
import { isAncestor, readRefs, resolveCommit } from './refs.ts'
import { gitOn, withoutPrompts } from './run.ts'

/** The branch that a worktree lands on and is reset to. It exists here, on its remote, or in both places. */
export interface BaseBranch {
  readonly name: string
  readonly remote: string | null
}

const usualRemotes = ['origin', 'upstream']
const fetchTimeoutMs = 60_000

/** The local ref, and then the remote's if it has one. */
export function refsOf({ name, remote }: BaseBranch): string[] {
  return [`refs/heads/${name}`, ...(remote ? [`refs/remotes/${remote}/${name}`] : [])]
}

/** The local name of the branch that `revision` names, here or on a remote. */
export async function branchNamedBy(repository: string, revision = 'HEAD'): Promise<string | undefined> {
  const args = ['rev-parse', '-q', '--verify', '--symbolic-full-name', '--end-of-options', revision]
  return /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec((await gitOn(repository, args, { expect: [0, 1] })).stdout)?.[1]
}

/** The branch that a worktree was started from, origin's HEAD, upstream's, main or master: the first that exists. */
export async function findBaseBranch(repository: string, startedFrom?: string): Promise<BaseBranch | null> {
  const started = startedFrom && (await findBranch(repository, startedFrom))
  if (started) return started
  for (const remote of usualRemotes) {
    const name = await branchNamedBy(repository, `refs/remotes/${remote}/HEAD`)
    if (name) return { name, remote }
  }
  return (await findBranch(repository, 'main')) ?? findBranch(repository, 'master')
}

export async function findBranch(repository: string, name: string): Promise<BaseBranch | null> {
  const patterns = [`refs/heads/${name}`, `refs/remotes/*/${name}`]
  const refs = new Map((await readRefs(repository, ['refname', 'upstream:remotename'], patterns)) as [string, string][])
  const tracked = refs.get(`refs/heads/${name}`)
  // A branch that exists only on a remote may be on any; a local one is not matched with a stranger's.
  const others = tracked === undefined ? [...refs.keys()].map((ref) => ref.split('/')[2]) : []
  const remote = [tracked, ...usualRemotes, ...others].find((it) => refs.has(`refs/remotes/${it}/${name}`)) ?? null
  return tracked !== undefined || remote ? { name, remote } : null
}

/** Fetches the base, and answers with the remote's commit, unless the local branch holds work that the remote lacks. */
export async function fetchLatest(
  repository: string,
  base: BaseBranch | null,
  env: Record<string, string>,
  signal?: AbortSignal,
): Promise<string> {
  if (base?.remote) {
    const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-gc']
    const options = { env: withoutPrompts(env), timeoutMs: fetchTimeoutMs, signal }
    const fetch = ['fetch', ...flags, base.remote, `+${refsOf(base).join(':')}`]
    await gitOn(repository, fetch, options).catch((cause: unknown) => {
      const failure = `${base.remote}/${base.name} could not be fetched, so nothing was changed.`
      throw new Error(`${failure} ${messageOf(cause)}`, { cause })
    })
  }
  const [local, remote] = await Promise.all((base ? refsOf(base) : []).map((ref) => resolveCommit(repository, ref)))
  if (remote && (!local || (await isAncestor(repository, local, remote)))) return remote
  if (local) return local
  throw new Error('there is no default branch. Create main or master, or run "git remote set-head origin --auto".')
}
