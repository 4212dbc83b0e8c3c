import { PleachError } from '../../shared/errors.ts'
import type { Project } from '../../shared/projects.ts'
import { branchesIn, type BranchRecord } from '../db/branches.ts'
import { hasDraft } from '../db/drafts.ts'
import { findProjectByRepository, getProject, saveProject, setProjectOpen } from '../db/projects.ts'
import { findWorkspace, getOrigin, getWorkspace, listWorkspaces } from '../db/workspaces.ts'
import { operations } from '../operations/undo-log.ts'
import { listProgress } from '../workspaces/progress.ts'
import { changeWorkspace } from '../workspaces/records.ts'
import { cannotRelocate, followMove, planMove, type Move } from '../workspaces/projects/relocate.ts'
import type { SavedWorktree } from '../workspaces/save/saved.ts'
import type { SessionsContext } from './context.ts'

/** Follows a project to the folder that it was moved to, with its sessions, its worktrees and its undo log. */
export async function relocateProject(ctx: SessionsContext, projectId: string, directory: string): Promise<Project> {
  const move = await planMove(ctx, projectId, directory)
  const isBusy =
    branchesOfProject(ctx, projectId).some(({ id }) => ctx.live.turnsOf(id).length > 0) ||
    listProgress(ctx).some(({ workspaceId }) => getWorkspace(ctx.db, workspaceId).projectId === projectId)
  if (isBusy) {
    throw new PleachError('BusyError', `Work is under way in ${move.project.name}. Wait for it, or stop it first.`)
  }
  const twin = findUnusedTwin(ctx, move)
  const project = await followMove(ctx, move, () => {
    if (twin) retire(ctx, twin)
    repointSaves(ctx, move)
  })
  if (twin) ctx.events.emit('project.closed', twin.id, { projectId: twin.id })
  return project
}

function branchesOfProject(ctx: SessionsContext, projectId: string): BranchRecord[] {
  return listWorkspaces(ctx.db, projectId).flatMap(({ id }) => branchesIn(ctx.db, id))
}

/** The project that opening the moved folder has made meanwhile. It gives way only if it holds no work. */
function findUnusedTwin(ctx: SessionsContext, { project, directory, repository }: Move): Project | undefined {
  const id =
    findWorkspace(ctx.db, directory)?.projectId ?? (repository && findProjectByRepository(ctx.db, repository)?.id)
  if (!id || id === project.id) return undefined
  const twin = getProject(ctx.db, id)
  const isUsed =
    operations.where(ctx.db, 'project_id = ? LIMIT 1', id).length > 0 ||
    listWorkspaces(ctx.db, id).some((workspace) => getOrigin(ctx.db, workspace.id)) ||
    branchesOfProject(ctx, id).some((branch) => branch.headId || hasDraft(ctx.db, branch))
  if (!isUsed) return twin
  const cause = `it is already the project ${twin.name}, which has work of its own. Delete that project's sessions first.`
  throw cannotRelocate(project, directory, cause)
}

function retire(ctx: SessionsContext, twin: Project): void {
  for (const { id } of listWorkspaces(ctx.db, twin.id)) changeWorkspace(ctx, id, { status: 'removed' })
  saveProject(ctx.db, twin, null)
  setProjectOpen(ctx.db, twin.id, false)
}

function repointSaves(ctx: SessionsContext, { project, oldRepository, repository }: Move): void {
  if (!repository) return
  const repoint = (saved: SavedWorktree): SavedWorktree =>
    saved.repository === oldRepository ? { ...saved, repository } : saved
  const clause = "project_id = ? AND json_array_length(data, '$.saved') > 0"
  for (const { id, saved, displaced } of operations.where(ctx.db, clause, project.id)) {
    operations.update(ctx.db, id, { saved: saved.map(repoint), displaced: displaced && repoint(displaced) })
  }
}
