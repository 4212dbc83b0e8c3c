import { PleachError } from '../../shared/errors.ts'
import { findBaseBranch } from '../git/base-branch.ts'
import { resolveCommit } from '../git/refs.ts'
import { listWorktrees } from '../git/worktree-list.ts'
import { gitIn, requireBranch, setting, type Checkout } from './checkout.ts'

export interface Base {
  readonly name: string
  readonly commit: string
  /** The checkout's commits that the base lacks, and the other way round. */
  readonly ahead: number
  readonly behind: number
}

/**
 * The branch that a checkout's branch would land on: the one named for `gh`, or the one that it was started from.
 * Git records neither, so for others it is the nearer of the primary checkout's branch and the default one.
 */
export async function findBase(checkout: Checkout): Promise<Base | null> {
  const { branch, repository } = checkout
  const tip = branch && (await resolveCommit(repository, `refs/heads/${branch}`))
  if (!tip) return null
  const named = await setting(checkout, `branch.${branch}.gh-merge-base`)
  if (named) return compare(checkout, tip, named)

  const main = (await findBaseBranch(repository, checkout.startedFrom))?.name
  if (main === branch) return null
  if (main && main === checkout.startedFrom) return compare(checkout, tip, main)
  const [primary] = await listWorktrees(repository)
  const names = [main, primary?.branch].flatMap((name) => (name && name !== branch ? [name] : []))
  const bases = await Promise.all([...new Set(names)].map((name) => compare(checkout, tip, name)))
  return bases.filter((base) => base !== null).toSorted((a, b) => a.ahead - b.ahead || a.behind - b.behind)[0] ?? null
}

export async function requireBase(checkout: Checkout): Promise<Base> {
  const branch = requireBranch(checkout)
  const base = await findBase(checkout)
  if (base) return base
  throw new PleachError(
    'RefusedError',
    `${branch} has no base branch. Work in a worktree, or name one: git config branch.${branch}.gh-merge-base NAME`,
  )
}

async function compare(checkout: Checkout, tip: string, name: string): Promise<Base | null> {
  const commit = await resolveCommit(checkout.repository, `refs/heads/${name}`)
  if (commit === null) return null
  const { stdout } = await gitIn(checkout, ['rev-list', '--left-right', '--count', `${tip}...${commit}`, '--'])
  const [ahead = 0, behind = 0] = stdout.split('\t').map(Number)
  return { name, commit, ahead, behind }
}
