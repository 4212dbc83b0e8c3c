import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import { headOf } from '../git/refs.ts'
import { planMerge } from '../merge/merge.ts'
import type { Plan } from '../merge/plan.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { workspaceOf } from './branch-files.ts'
import { ancestryFor } from './marks.ts'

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
    theirs: theirs.map(({ branch, version, ignored }) => ({ id: version.id, label: branch.label, ignored })),
    repository,
    checkout: repository && (checkouts[0] ?? (existsSync(join(directory, '.git')) ? directory : null)),
    signal,
  })
}
