import type { DiffScope } from '../../shared/contract/commits.ts'
import { PleachError } from '../../shared/errors.ts'
import type { FileDiff } from '../../shared/files.ts'
import { branches } from '../db/branches.ts'
import { resolveCommit } from '../db/commits.ts'
import { snapshotOf } from '../db/versions.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { manifestOf, netChanges } from '../operations/manifests.ts'
import { requireBackups } from '../operations/proposal.ts'
import { toFileDiffs } from '../merge/plan.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { changesOnBranch } from '../sessions/branches/forecast.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { projectIdOf } from '../sessions/views.ts'
import { uncommittedChanges } from './uncommitted.ts'

interface Changes {
  readonly projectId: string
  readonly store: Store
  readonly changes: PathChange[]
}

export async function changesIn(ctx: SessionsContext, scope: DiffScope): Promise<Changes> {
  const of = async (
    projectId: string,
    find: (store: Store) => PathChange[] | Promise<PathChange[]>,
  ): Promise<Changes> => {
    const store = await ctx.snapshots.store(projectId)
    return { projectId, store, changes: await find(store) }
  }
  if (scope.type === 'uncommitted') {
    const workspace = getWorkspace(ctx.db, scope.workspaceId)
    return of(workspace.projectId, () => uncommittedChanges(ctx, workspace))
  }
  if (scope.type === 'branch') {
    const branch = branches.get(ctx.db, scope.branchId)
    return of(projectIdOf(ctx, branch), () => changesOnBranch(ctx, branch, 'present'))
  }
  const commit = resolveCommit(ctx.db, scope.type === 'commit' ? scope.id : scope.toId)
  requireBackups(commit)
  if (scope.type === 'commit') return of(projectIdOf(ctx, commit), () => netChanges(manifestOf(ctx.db, commit.id)))
  const from = resolveCommit(ctx.db, scope.fromId)
  requireBackups(from)
  if (projectIdOf(ctx, from) !== projectIdOf(ctx, commit))
    throw new PleachError('InvalidInputError', 'The two commits belong to different projects.')
  return of(projectIdOf(ctx, commit), (store) => store.diff(snapshotOf(ctx.db, from.id), snapshotOf(ctx.db, commit.id)))
}

export async function diffOf(
  ctx: SessionsContext,
  scope: DiffScope,
): Promise<{ projectId: string; files: FileDiff[] }> {
  const { projectId, changes } = await changesIn(ctx, scope)
  return { projectId, files: toFileDiffs(changes) }
}
