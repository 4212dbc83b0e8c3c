import type { DiffScope } from '../../shared/contract/commits.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import { netChanges, requireBackups } from '../graph/manifests.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { uncommittedChanges } from '../workspaces/uncommitted.ts'

export async function changesIn(
  { db, workspaces, files }: { db: Db; workspaces: Workspaces; files: BranchFiles },
  scope: DiffScope,
): Promise<{ projectId: string; changes: PathChange[] }> {
  if (scope.type === 'uncommitted') {
    const workspace = workspaces.get(scope.workspaceId)
    return { projectId: workspace.record.projectId, changes: await uncommittedChanges(db, workspace) }
  }
  if (scope.type === 'branch') {
    const branch = db.branches.get(scope.branchId)
    return { projectId: db.sessions.projectIdOf(branch), changes: await files.changes(branch, 'present') }
  }
  const commit = db.commits.resolve(scope.type === 'commit' ? scope.id : scope.toId)
  const projectId = db.sessions.projectIdOf(commit)
  requireBackups(commit)
  if (scope.type === 'commit') return { projectId, changes: netChanges(db.manifests.of(commit.id)) }
  const from = db.commits.resolve(scope.fromId)
  requireBackups(from)
  if (db.sessions.projectIdOf(from) !== projectId)
    throw new PleachError('InvalidInputError', 'The two commits belong to different projects.')
  const store = await files.store(commit)
  return {
    projectId,
    changes: await store.diff(db.versions.get(from.id).snapshot, db.versions.get(commit.id).snapshot),
  }
}
