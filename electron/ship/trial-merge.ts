import { PleachError } from '../../shared/errors.ts'
import { commitTree, isAncestor } from '../git/refs.ts'
import type { Base } from './base.ts'
import { gitIn, type Checkout } from './checkout.ts'

export interface TrialMerge {
  readonly tree: string
  readonly conflicts: string[]
  /** The commit that stood for the base. */
  readonly merged: string
}

/** Merges a branch and its base inside the repository, touching no checkout. */
export async function trialMerge(checkout: Checkout, base: Base): Promise<TrialMerge> {
  const merged = await withSquashesAsParents(checkout, base)
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', base.tip, merged]
  const { exitCode, stdout, stderr } = await gitIn(checkout, args, { expect: [0, 1] })
  const [tree, ...conflicts] = stdout.split('\0').filter(Boolean)
  if (tree && (exitCode === 0 || conflicts.length > 0)) return { tree, conflicts, merged }
  throw new PleachError(
    'GitError',
    `Git cannot merge these branches by itself. Merge them in a terminal. ${stderr}`.trim(),
  )
}

/** Git would take squashed commits for new work, and so put back what others have since changed or reverted. */
async function withSquashesAsParents(checkout: Checkout, { commit, tip, squashes }: Base): Promise<string> {
  const parents = new Set([commit])
  for (const squash of squashes) {
    if (!(await isAncestor(checkout.repository, squash.result, tip))) parents.add(squash.tip)
  }
  return parents.size === 1 ? commit : commitTree(checkout.repository, `${commit}^{tree}`, [...parents], 'Squashed')
}
