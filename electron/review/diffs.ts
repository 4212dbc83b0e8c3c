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
import type { Workspaces } from '../workspaces/workspaces.ts'
import { uncommittedChanges } from './uncommitted.ts'

export async function changesIn(
  { db, workspaces, files }: { db: Db; workspaces: Workspaces; files: BranchFiles },
  scope: DiffScope,
): Promise<{ projectId: string; changes: PathChange[] }> {
  if (scope.type === 'uncommitted') {
    const workspace = workspaces.get(scope.workspaceId)
    return { projectId: workspace.record.projectId, changes: await uncommittedChanges(db, workspace) }
  }
  if (scope.type === 'branch') {
    const branch = branches.get(db, scope.branchId)
    return { projectId: projectIdOf(db, branch), changes: await files.changes(branch, 'present') }
  }
  const commit = resolveCommit(db, scope.type === 'commit' ? scope.id : scope.toId)
  const projectId = projectIdOf(db, commit)
  requireBackups(commit)
  if (scope.type === 'commit') return { projectId, changes: netChanges(manifestOf(db, commit.id)) }
  const from = resolveCommit(db, scope.fromId)
  requireBackups(from)
  if (projectIdOf(db, from) !== projectId)
    throw new PleachError('InvalidInputError', 'The two commits belong to different projects.')
  const store = await files.store(commit)
  return { projectId, changes: await store.diff(getVersion(db, from.id).snapshot, getVersion(db, commit.id).snapshot) }
}
