import type { DiffScope } from '../../shared/contract/commits.ts'
import { PleachError } from '../../shared/errors.ts'
import { branches } from '../db/branches.ts'
import { resolveCommit } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { manifestOf } from '../db/manifests.ts'
import { projectIdOf } from '../db/sessions.ts'
import { getVersion } from '../db/versions.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import { netChanges, requireBackups } from '../graph/manifests.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Store } from '../snapshots/store.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { uncommittedChanges } from './uncommitted.ts'

interface Changes {
  readonly projectId: string
  readonly store: Store
  readonly changes: PathChange[]
}

export async function changesIn(
  { db, snapshots, workspaces, files }: { db: Db; snapshots: Snapshots; workspaces: Workspaces; files: BranchFiles },
  scope: DiffScope,
): Promise<Changes> {
  const of = async (
    projectId: string,
    find: (store: Store) => PathChange[] | Promise<PathChange[]>,
  ): Promise<Changes> => {
    const store = await snapshots.store(projectId)
    return { projectId, store, changes: await find(store) }
  }
  if (scope.type === 'uncommitted') {
    const workspace = workspaces.get(scope.workspaceId)
    return of(workspace.record.projectId, () => uncommittedChanges(db, workspace))
  }
  if (scope.type === 'branch') {
    const branch = branches.get(db, scope.branchId)
    return of(projectIdOf(db, branch), () => files.changes(branch, 'present'))
  }
  const commit = resolveCommit(db, scope.type === 'commit' ? scope.id : scope.toId)
  requireBackups(commit)
  if (scope.type === 'commit') return of(projectIdOf(db, commit), () => netChanges(manifestOf(db, commit.id)))
  const from = resolveCommit(db, scope.fromId)
  requireBackups(from)
  if (projectIdOf(db, from) !== projectIdOf(db, commit))
    throw new PleachError('InvalidInputError', 'The two commits belong to different projects.')
  return of(projectIdOf(db, commit), (store) =>
    store.diff(getVersion(db, from.id).snapshot, getVersion(db, commit.id).snapshot),
  )
}
