import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { BranchRecord } from '../db/branches.ts'
import { jumpsOf, type CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { headOf } from '../git/refs.ts'
import { planMerge, type Source } from '../merge/merge.ts'
import type { Plan } from '../merge/plan.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { workspaceOf } from './branch-files.ts'
import { transitionsOf } from './manifests.ts'
import { ancestryFor, View } from './marks.ts'

/** A branch, with its files as they are now. */
export interface Party {
  readonly branch: BranchRecord
  readonly version: Version
  /** What it did to the ignored files that are to be merged too. */
  readonly ignored?: readonly PathChange[]
}

function checkoutOf(db: Db, branch: BranchRecord): string | null {
  const workspace = workspaceOf(db, branch)
  const isCheckout = workspace?.status === 'ready' && existsSync(join(workspace.directory, '.git'))
  return isCheckout && db.workspaces.repositoryOf(workspace) ? workspace.directory : null
}

/** The user may have pulled since the branch's last turn, so git is asked for its head. */
export async function partyOf(db: Db, branch: BranchRecord, version: Version): Promise<Party> {
  const checkout = checkoutOf(db, branch)
  const head = checkout
    ? await headOf(checkout).catch((error: unknown) => {
        // A worktree that was removed meanwhile has the head that was saved.
        if (checkoutOf(db, db.branches.get(branch.id))) throw error
      })
    : null
  return { branch, version: head ? { ...version, head } : version }
}

function undoneMergeOf(db: Db, view: View, source: BranchRecord): Source['undone'] {
  const isOfSource = ({ merged }: CommitOf<'merge'>): boolean => merged.some(({ branchId }) => branchId === source.id)
  const merges = (ids: Iterable<string>): CommitOf<'merge'>[] =>
    [...ids]
      .map((id) => db.commits.get(id))
      .filter((it) => it.kind === 'merge')
      .filter(isOfSource)
  if (merges(view.revertedIds).length === 0) return undefined
  const last = merges(view.line.filter(({ parentIds }) => parentIds.length > 1).map(({ id }) => id)).at(-1)
  // With several sources, taking it from the base would bring the others too.
  if (!last || !view.isReverted(last.id) || last.merged.length > 1 || last.expired) return undefined
  return { id: last.id, steps: transitionsOf(db.manifests.of(last.id)) }
}

/** What merging branches into another would do. The merge and its forecast both ask here. */
export function planBranchMerge(
  db: Db,
  store: Store,
  [ours, ...theirs]: readonly [Party, ...Party[]],
  signal?: AbortSignal,
): Promise<Plan> {
  const sources = theirs.map(({ branch }) => branch)
  const view = new View(db, ours.branch.headId)
  const projectId = db.sessions.projectIdOf(ours.branch)
  const repository = db.projects.repositoryOf(projectId)
  const { directory } = db.projects.get(projectId)
  const checkouts = [ours.branch, ...sources].flatMap((branch) => checkoutOf(db, branch) ?? [])
  return planMerge(store, {
    versions: ancestryFor(db, [ours.branch, ...sources], ours.version, ...theirs.map(({ version }) => version)),
    ours: { id: ours.version.id, label: ours.branch.label },
    theirs: theirs.map(({ branch, version, ignored }) => ({
      id: version.id,
      label: branch.label,
      ignored,
      undone: undoneMergeOf(db, view, branch),
    })),
    isRewind(id) {
      const commit = db.commits.find(id)
      return commit ? jumpsOf(commit).files : false
    },
    repository,
    checkout: repository && (checkouts[0] ?? (existsSync(join(directory, '.git')) ? directory : null)),
    signal,
  })
}
