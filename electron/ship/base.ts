import { findBaseBranch, findBranch, refsOf, type BaseBranch } from '../git/base-branch.ts'
import { listLandings, type Landing } from '../git/landings.ts'
import { isAncestor, resolveCommit } from '../git/refs.ts'
import { listWorktrees } from '../git/worktree-list.ts'
import { gitIn, setting, type Checkout } from './checkout.ts'

export interface Base extends BaseBranch {
  /** Where the local branch is; null if only the remote has it. */
  readonly local: string | null
  /** What the branch lands on: the local base, brought up to the remote's commits that the branch was built on. */
  readonly commit: string
  /** The checkout's commit. */
  readonly tip: string
  /** The checkout's commits that have not landed, and the base's that it lacks. */
  readonly ahead: number
  readonly behind: number
  /** The landings that put some of the checkout's commits on the base as one, which git does not know of. */
  readonly squashes: readonly Landing[]
  readonly hasLanded: boolean
}

/**
 * The branch that a checkout's branch would land on: the one named for `gh`, or the one that it was started from.
 * Git records neither, so for others it is the nearer of the primary checkout's branch and the default one.
 */
export async function findBase(checkout: Checkout): Promise<Base | null> {
  const { branch, head, repository, startedFrom } = checkout
  if (!branch || !head) return null
  const named = await setting(checkout, `branch.${branch}.gh-merge-base`)
  const first = await (named ? findBranch(repository, named) : findBaseBranch(repository, startedFrom))
  if (first?.name === branch) return null
  const bases = [first && (await compare(checkout, head, first))]
  if (!named && !(first && first.name === startedFrom)) {
    const other = (await listWorktrees(repository))[0]?.branch
    const second = other && other !== branch && other !== first?.name ? await findBranch(repository, other) : null
    bases.push(second && (await compare(checkout, head, second)))
  }
  return bases.filter((base) => base !== null).toSorted((a, b) => a.ahead - b.ahead || a.behind - b.behind)[0] ?? null
}

/** The arguments with which `git log` lists the commits that have not landed. */
export function unlanded({ tip, commit, squashes }: Pick<Base, 'tip' | 'commit' | 'squashes'>): string[] {
  return [tip, '--not', commit, ...squashes.map((squash) => squash.tip), '--']
}

async function compare(checkout: Checkout, tip: string, base: BaseBranch): Promise<Base | null> {
  const { repository, branch } = checkout
  const list = async (...args: string[]): Promise<string[]> =>
    (await gitIn(checkout, args, { expect: [0, 1] })).stdout.split('\n').filter(Boolean)
  const [local = null, remote] = await Promise.all(refsOf(base).map((ref) => resolveCommit(repository, ref)))
  const [shared] = local && remote && local !== remote ? await list('merge-base', tip, remote) : []
  const commit = local && shared && (await isAncestor(repository, local, shared)) ? shared : (local ?? remote)
  if (!commit) return null

  const [own, lacking, landings] = await Promise.all([
    list('rev-list', tip, `^${commit}`, '--'),
    list('rev-list', '--count', commit, `^${tip}`, '--'),
    local ? listLandings(repository, base.name) : [],
  ])
  const standing: Landing[] = []
  for (const landing of landings.filter((it) => it.branch === branch || own.includes(it.tip))) {
    if (await isAncestor(repository, landing.result, commit)) standing.push(landing)
  }
  const squashes = standing.filter((landing) => own.includes(landing.tip))
  let ahead = own.length
  if (squashes.length > 0) {
    // The merge that an update makes after a squash is nothing to land.
    const trees = new Set(await list('rev-parse', `${tip}^{tree}`, `${commit}^{tree}`))
    ahead = trees.size === 1 ? 0 : (await list('rev-list', ...unlanded({ tip, commit, squashes }))).length
  }
  const hasLanded = ahead === 0 && standing.length > 0
  return { ...base, local, commit, tip, ahead, behind: Number(lacking[0]), squashes, hasLanded }
}
