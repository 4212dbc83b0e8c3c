import { existsSync } from 'node:fs'
import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { branches, type BranchRecord } from '../../db/branches.ts'
import { commits, newCommit } from '../../db/commits.ts'
import { getProject } from '../../db/projects.ts'
import { sessions } from '../../db/sessions.ts'
import { saveVersion, snapshotOf } from '../../db/versions.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { presentVersion } from '../../operations/merge.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { unlessAborted } from '../../system/abort.ts'
import { newId } from '../../system/ids.ts'
import { createWorktree, whenReady } from '../../workspaces/create/create.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import type { SessionsContext } from '../context.ts'
import { announceBranch, announceCommit, announceSession, projectIdOf } from '../views.ts'

export function workspaceOf(ctx: SessionsContext, branch: BranchRecord): Workspace | null {
  const workspace = branch.workspaceId ? getWorkspace(ctx.db, branch.workspaceId) : null
  if (workspace?.status === 'creating') return workspace
  // A worktree that was deleted by hand is as one that was removed: the branch has the files that were last saved.
  return workspace?.status === 'ready' && (branch.kind === 'main' || existsSync(workspace.directory)) ? workspace : null
}

/** A branch's files as they are now: on disk, or as last saved where it has no worktree. */
export async function presentFiles(
  ctx: SessionsContext,
  branch: BranchRecord,
  include?: readonly string[],
): Promise<SnapshotId> {
  const workspace = workspaceOf(ctx, branch)
  if (!workspace || (workspace.status === 'creating' && branch.versionId)) return snapshotOf(ctx.db, branch.versionId)
  if (workspace.status === 'creating') await whenReady(ctx, workspace.id)
  try {
    return await (await ctx.snapshots.tracker(workspace)).snapshot(include)
  } catch (error) {
    const latest = branches.get(ctx.db, branch.id)
    if (workspaceOf(ctx, latest)) throw error
    // The worktree was removed meanwhile, which saved its files.
    return snapshotOf(ctx.db, latest.versionId)
  }
}

/** The branch's workspace, ready for work. A branch without one gets a worktree that holds its files. */
export async function ensureWorkspace(
  ctx: SessionsContext,
  branchId: string,
  { env, signal }: { env?: Record<string, string>; signal?: AbortSignal } = {},
): Promise<Workspace> {
  // A removal, a reset or their undo decides which files the branch has.
  await unlessAborted(
    ctx.worktrees.lives.run(branches.get(ctx.db, branchId).workspaceId ?? '', async () => {}),
    signal,
  )
  const branch = branches.get(ctx.db, branchId)
  const existing = workspaceOf(ctx, branch)
  // What a start command writes must not count as a turn's.
  if (existing)
    return existing.status === 'ready' && existing.setup !== 'running'
      ? existing
      : unlessAborted(whenReady(ctx, existing.id), signal)

  const isNamed = branch.kind === 'sub-agent' || branch.kind === 'fork'
  const workspace = await createWorktree(ctx, {
    projectId: projectIdOf(ctx, branch),
    name: branch.kind === 'main' ? undefined : branch.label,
    // An undo may still bring its earlier worktree back, under the plain name.
    branch: isNamed ? `${branch.name}${branch.workspaceId ? `_${newId().slice(0, 4)}` : ''}` : undefined,
    from: { workspaceId: (await nearestWorkspace(ctx, branch)).id, snapshot: snapshotOf(ctx.db, branch.versionId) },
    env,
  })
  announceBranch(ctx, branchId, { workspaceId: workspace.id })
  if (branch.kind === 'main') {
    sessions.update(ctx.db, branch.sessionId, { workspaceId: workspace.id })
    announceSession(ctx, branch.sessionId)
  }
  return unlessAborted(whenReady(ctx, workspace.id), signal)
}

/** The workspace whose git HEAD a branch's new worktree starts at. */
export async function nearestWorkspace(ctx: SessionsContext, branch: BranchRecord): Promise<Workspace> {
  const own = workspaceOf(ctx, branch)
  if (own?.status === 'ready') return own
  if (branch.parentBranchId) return nearestWorkspace(ctx, branches.get(ctx.db, branch.parentBranchId))
  return (await openDirectory(ctx, getProject(ctx.db, projectIdOf(ctx, branch)).directory)).workspace
}

/** Gives an empty session its first commit: the files as they were before any turn. */
export async function ensureRoot(ctx: SessionsContext, branchId: string): Promise<void> {
  const branch = branches.get(ctx.db, branchId)
  if (branch.headId) return
  if (!workspaceOf(ctx, branch))
    throw new PleachError('RefusedError', "This session's worktree is gone. Start a session in another workspace.")
  const root = newCommit(branch, { kind: 'root', title: 'Start of the session' })
  const snapshot = await presentFiles(ctx, branch)
  await (await ctx.snapshots.store(projectIdOf(ctx, branch))).keep(`${root.id}/version`, [snapshot])
  // Another call may have made one meanwhile.
  if (branches.get(ctx.db, branchId).headId) return
  ctx.db.transaction(() => {
    commits.put(ctx.db, root)
    saveVersion(ctx.db, root.sessionId, { id: root.id, snapshot, parents: [] })
    branches.update(ctx.db, branchId, { headId: root.id, versionId: root.id, startVersionId: root.id })
  })
  announceCommit(ctx, root.id)
  announceBranch(ctx, branchId)
}

/** Adds a branch's present files to its ancestry without a commit, and answers with the version's id. */
export function markPresent(ctx: SessionsContext, { id, sessionId }: BranchRecord): Promise<string> {
  return ctx.live.ancestryLocks.run(sessionId, async () =>
    markVersion(ctx, id, await presentFiles(ctx, branches.get(ctx.db, id))),
  )
}

async function markVersion(ctx: SessionsContext, branchId: string, snapshot: SnapshotId): Promise<string> {
  const id = newId()
  await (await ctx.snapshots.store(projectIdOf(ctx, branches.get(ctx.db, branchId)))).keep(`${id}/version`, [snapshot])
  const branch = branches.get(ctx.db, branchId)
  ctx.db.transaction(() => {
    saveVersion(ctx.db, branch.sessionId, { ...presentVersion({ branch, snapshot }), id })
    branches.update(ctx.db, branchId, { versionId: id })
  })
  return id
}
