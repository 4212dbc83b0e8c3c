import type { IgnoredFile } from '../../../shared/contract/operations.ts'
import type { Uncovered } from '../../../shared/files.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { Party } from '../../graph/branch-merge.ts'
import { ignoredChanges } from '../../graph/ignored-changes.ts'
import { listNames } from '../../graph/file-lists.ts'
import { toFileDiffs } from '../../merge/plan.ts'
import { sameState } from '../../snapshots/manifest.ts'
import { isAtOrUnder } from '../../snapshots/paths.ts'
import { quoteWord } from '../../system/shell-words.ts'
import type { Scene } from '../proposal.ts'

/** The ignored files that a merge's sources have changed, divided by what the user asked for. */
export interface IgnoredOffer {
  /** The sources, each with what it is to bring. */
  readonly parties: Party[]
  readonly files: IgnoredFile[]
  readonly skipped: Uncovered[]
  /** For the model. */
  readonly told: string[]
}

function isNamedBy(path: string, name: string): boolean {
  return name === '.' || isAtOrUnder(path, name.replace(/\/$/, ''))
}

/** What is left to add is the path. */
function howToBring({ db, branch: target }: Scene, source: BranchRecord): string {
  const all = db.branches.of(target.sessionId)
  const nameOf = ({ label, name }: BranchRecord): string =>
    quoteWord(all.filter((other) => other.label === label).length > 1 ? name : label)
  const into = target.kind === 'main' ? '' : ` --into ${nameOf(target)}`
  return `merge again and tick it, or run: pleach merge ${nameOf(source)}${into} --with-ignored`
}

/** `ours` is the target's snapshot. What it has already is not offered. */
export async function offerIgnored(
  scene: Scene,
  ours: string,
  sources: readonly Party[],
  asked: readonly string[],
): Promise<IgnoredOffer> {
  const offer: IgnoredOffer = { parties: [], files: [], skipped: [], told: [] }
  const isAsked = ({ path }: { path: string }): boolean => asked.some((name) => isNamedBy(path, name))
  const unmatched = new Set(asked.filter((name) => name !== '.'))
  for (const source of sources) {
    const { id: branchId, label } = source.branch
    const changes = []
    for (const change of await ignoredChanges(scene, source)) {
      for (const name of unmatched) if (isNamedBy(change.path, name)) unmatched.delete(name)
      const here = await scene.store.stateAt(ours, change.path)
      if (!here || !sameState(here, change.after)) changes.push(change)
    }
    const files = toFileDiffs(changes).map((file) => ({ ...file, branchId, brought: isAsked(file) }))
    const left = files.filter(({ brought }) => !brought)
    offer.parties.push({ ...source, ignored: changes.filter(isAsked) })
    offer.files.push(...files)
    if (left.length === 0) continue
    const how = howToBring(scene, source.branch)
    for (const { path, change } of left) {
      const reason = `${label} ${change} it, but git ignores it. To bring that, ${how} ${quoteWord(path)}`
      offer.skipped.push({ path, reason })
    }
    const names = listNames(left.map(({ path }) => path))
    offer.told.push(
      `What ${label} did to these ignored files was not merged: ${names}. To bring one, the user can ${how} PATH`,
    )
  }
  for (const path of unmatched)
    offer.skipped.push({ path, reason: 'No merged branch has changed an ignored file there.' })
  return offer
}
