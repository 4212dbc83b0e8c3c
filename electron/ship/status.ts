import type { ShipStatus, Shown } from '../../shared/contract/ship.ts'
import { PleachError } from '../../shared/errors.ts'
import { findBase, type Base } from './base.ts'
import { requireBranch, type Checkout } from './checkout.ts'
import { listConflicts, needsChoice } from './conflicts.ts'
import { branchToPush, countUnpushed, findGh, findRemote } from './publish.ts'
import { listUncommitted, mergingFrom } from './uncommitted.ts'
import { withheldFromShipping } from './withheld.ts'

export async function shipStatus(checkout: Checkout): Promise<ShipStatus> {
  const [base, files, merged, gh, withheld] = await Promise.all([
    findBase(checkout),
    listUncommitted(checkout),
    mergingFrom(checkout),
    findGh(checkout),
    withheldFromShipping(checkout),
  ])
  const pushes = branchToPush(checkout, base)
  const remote = await findRemote(checkout, pushes)
  const conflicts = files.some(({ conflicted }) => conflicted) ? await listConflicts(checkout) : []
  return {
    branch: checkout.branch,
    base: base?.name ?? null,
    ahead: base?.ahead ?? 0,
    behind: base?.behind ?? 0,
    shown: placesOf(checkout, base),
    pushes,
    remote,
    unpushed: pushes === null || remote === null ? 0 : await countUnpushed(checkout, pushes, remote),
    files: files.map(({ path, change }) => ({ path, change })),
    merging: merged !== null,
    mergingFrom: merged,
    conflicts: conflicts
      .filter(needsChoice)
      .map(({ path, ours, theirs }) => ({ path, ours: !!ours, theirs: !!theirs })),
    staged: files.filter(({ staged }) => staged).map(({ path }) => path),
    canOpenPullRequest: gh !== null && remote !== null && base !== null,
    untrusted: withheld?.text ?? null,
  }
}

/** Refuses if the branch is not where the user saw it. */
export function expectBranch(checkout: Checkout, shown: Shown | undefined): Checkout {
  if (shown && shown.branch !== placesOf(checkout, null).branch) throw moved(checkout.branch ?? 'HEAD')
  return checkout
}

/** The base, unless it or the branch is not where the user saw it. */
export async function expectBase(checkout: Checkout, shown: Shown | undefined): Promise<Base | null> {
  const base = await findBase(expectBranch(checkout, shown))
  if (shown && shown.base !== placesOf(checkout, base).base) throw moved(base?.name ?? 'The base')
  return base
}

export async function requireBase(checkout: Checkout, shown: Shown | undefined): Promise<Base> {
  const base = await expectBase(checkout, shown)
  if (base) return base
  const branch = requireBranch(checkout)
  throw new PleachError(
    'RefusedError',
    `${branch} has no base branch. Work in a worktree, or name one: git config branch.${branch}.gh-merge-base NAME`,
  )
}

function placesOf({ branch, head }: Checkout, base: Base | null): Shown {
  return { branch: `${branch} ${head}`, base: base ? `${base.name} ${base.commit}` : '' }
}

function moved(name: string): PleachError {
  return new PleachError('RefusedError', `${name} has moved since this was shown. Nothing was changed: look again.`)
}
