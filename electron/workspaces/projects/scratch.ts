import { basename, join } from 'node:path'
import type { Opened } from '../../../shared/contract/projects.ts'
import { getProject, saveProject } from '../../db/projects.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { newId } from '../../system/ids.ts'
import type { WorktreesContext } from '../context.ts'
import { openDirectory } from './open.ts'
import { commitAll, createRepository } from './own-projects.ts'
import { announceProject } from '../records.ts'

/** A project for a session that has none: a repository of its own, opened in its `workdir/`. */
export async function createScratch(ctx: WorktreesContext): Promise<Opened> {
  const directory = await createRepository(join(ctx.home.root, 'scratch'), 'scratch', { 'workdir/.gitkeep': '' })
  const id = newId()
  const name = basename(directory)
  saveProject(ctx.db, { id, name, directory, kind: 'scratch' }, join(directory, '.git'))
  announceProject(ctx, id)
  return openDirectory(ctx, join(directory, 'workdir'))
}

/** Commits a scratch project's changes. Any other project's history is its user's alone. */
export async function commitScratch(ctx: WorktreesContext, workspaceId: string, message: string): Promise<void> {
  const { projectId, directory, status } = getWorkspace(ctx.db, workspaceId)
  if (getProject(ctx.db, projectId).kind !== 'scratch' || status !== 'ready') return
  await ctx.worktrees.folders.run(directory, () => commitAll(directory, message))
}
