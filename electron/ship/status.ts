import type { ShipStatus } from '../../shared/contract/ship.ts'
import { findProgram } from '../system/find-program.ts'
import { findBase } from './base.ts'
import type { Checkout } from './checkout.ts'
import { countUnpushed, findRemote } from './publish.ts'
import { isMerging, listUncommitted } from './uncommitted.ts'

export async function shipStatus(checkout: Checkout): Promise<ShipStatus> {
  const [base, remote, files, merging, gh] = await Promise.all([
    findBase(checkout),
    findRemote(checkout),
    listUncommitted(checkout),
    isMerging(checkout),
    findProgram('gh', checkout.env),
  ])
  return {
    branch: checkout.branch,
    base: base?.name ?? null,
    ahead: base?.ahead ?? 0,
    behind: base?.behind ?? 0,
    remote,
    unpushed: remote === null ? 0 : await countUnpushed(checkout, remote),
    files: files.map(({ path, change }) => ({ path, change })),
    merging,
    conflicts: files.filter(({ conflicted }) => conflicted).map(({ path }) => path),
    staged: files.filter(({ staged }) => staged).map(({ path }) => path),
    canOpenPullRequest: gh !== null && remote !== null && base !== null,
  }
}
