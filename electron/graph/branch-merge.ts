import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { BranchRecord } from '../db/branches.ts'
import { jumpsOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { headOf } from '../git/refs.ts'
import { planMerge, type UndoneMerge } from '../merge/merge.ts'
import type { Plan } from '../merge/plan.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { workspaceOf } from './branch-files.ts'
import { linksTo, type Link } from './lines.ts'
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

/** The merges of `source` that `target` has undone, and not made again since. */
function undoneMerges(db: Db, target: BranchRecord, source: BranchRecord): UndoneMerge[] {
  const view = new View(db, target.headId)
  if (view.revertedIds.length === 0) return []
  // A branch that was forked or set aside from the merged one has its work too.
  const idsOf = (line: readonly Link[]): Set<string> => new Set(line.map(({ id }) => id))
  const own = idsOf(linksTo(db, source.headId)).difference(idsOf(view.line))
  const merges = view.line
    .filter(({ brings }) => brings)
    .map(({ id }) => db.commits.get(id))
    .filter((it) => it.kind === 'merge')
    .filter(
      ({ merged, parentIds }) =>
        merged.some(({ branchId }) => branchId === source.id) || parentIds.some((id) => own.has(id)),
    )
  const placeOf = (id: string | null | undefined): number => view.line.findIndex((link) => link.id === id)
  const latest = placeOf(merges.findLast(({ id }) => !view.isReverted(id))?.id)
  // With several sources, taking one from the base would bring the others too.
  return merges
    .filter(({ id, merged, expired }) => view.isReverted(id) && merged.length === 1 && !expired)
    .filter(({ id }) => placeOf(view.markOf(id).byId) > latest)
    .map(({ id }) => ({ id, steps: transitionsOf(db.manifests.of(id)) }))
}

/** What merging branches into another would do. The merge and its forecast both ask here. */
export function planBranchMerge(
  db: Db,
  store: Store,
  [ours, ...theirs]: readonly [Party, ...Party[]],
  signal?: AbortSignal,
): Promise<Plan> {
  const sources = theirs.map(({ branch }) => branch)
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
      undone: [...undoneMerges(db, ours.branch, branch), ...undoneMerges(db, branch, ours.branch)],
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
