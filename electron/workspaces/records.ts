import type { Project, Workspace } from '../../shared/projects.ts'
import type { BaseContext } from '../db/base-context.ts'
import { getProject, getProjectRepository } from '../db/projects.ts'
import { getOrigin, getWorkspace, insertWorkspace, saveWorkspace, type Origin } from '../db/workspaces.ts'
import { newId } from '../system/ids.ts'

type Change = Partial<Omit<Workspace, 'id' | 'projectId' | 'kind' | 'name' | 'directory'>>

export function addWorkspace(
  ctx: BaseContext,
  fields: Pick<Workspace, 'projectId' | 'kind' | 'name' | 'directory' | 'branch' | 'status'>,
  origin: Origin | null = null,
): Workspace {
  const workspace = insertWorkspace(ctx.db, { id: newId(), ...fields }, origin)
  ctx.events.emit('workspace.changed', workspace.projectId, { workspace })
  return workspace
}

/** Records and announces a change, if it is one. */
export function changeWorkspace(ctx: BaseContext, id: string, change: Change): Workspace {
  const before = getWorkspace(ctx.db, id)
  const workspace = { ...before, ...change }
  if (JSON.stringify(workspace) !== JSON.stringify(before)) {
    saveWorkspace(ctx.db, workspace)
    ctx.events.emit('workspace.changed', workspace.projectId, { workspace })
  }
  return workspace
}

/** The repository that lists a workspace; null for a folder without git. */
export function repositoryOf(ctx: BaseContext, workspace: Workspace): string | null {
  return getOrigin(ctx.db, workspace.id)?.repository ?? getProjectRepository(ctx.db, workspace.projectId)
}

export function announceProject(ctx: BaseContext, projectId: string): Project {
  const project = getProject(ctx.db, projectId)
  ctx.events.emit('project.changed', projectId, { project })
  return project
}
