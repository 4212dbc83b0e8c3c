import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Workspace } from '../../../shared/projects.ts'
import { getProjectRepository } from '../../db/projects.ts'
import { findWorkspace, getOrigin, listWorkspaces, moveWorkspace } from '../../db/workspaces.ts'
import { vouchFor } from '../../git/run.ts'
import { findEntry, listWorktrees, type ListedWorktree } from '../../git/worktree-list.ts'
import type { WorktreesContext } from '../context.ts'
import { addWorkspace, changeWorkspace, repositoryOf } from '../records.ts'

const folderGone = 'Its folder is gone. Remove the worktree to clear what git still keeps of it.'
const entryGone = 'Git no longer lists this worktree. Remove it to move its files to the trash.'

/** Brings a project's workspaces in line with git, where the user may have added, moved, switched or removed some. */
export async function syncWithGit(ctx: WorktreesContext, projectId: string): Promise<void> {
  const repository = getProjectRepository(ctx.db, projectId)
  if (!repository) return
  await ctx.worktrees.repositories.run(repository, async () => {
    const listed = await listWorktrees(repository)
    // A repository on a disk that is not mounted says nothing about its worktrees.
    if (listed.length === 0) return
    for (const [index, { directory, branch, bare }] of listed.entries()) {
      if (bare || !existsSync(join(directory, '.git')) || findWorkspace(ctx.db, directory)) continue
      const kind = index === 0 ? 'local' : 'sandbox'
      // `git worktree move` keeps the entry's name, which is the first folder's, with a number if that was taken.
      const entry = basename((await findEntry(repository, directory)) ?? '')
      const moved = listWorkspaces(ctx.db, projectId).find(
        (it) =>
          it.kind === 'sandbox' &&
          isSettled(it) &&
          (entry === it.name || (entry.startsWith(it.name) && branch === it.branch)) &&
          !listed.some((other) => other.directory === it.directory),
      )
      if (moved) await followMoved(ctx, moved, directory)
      else addWorkspace(ctx, { projectId, kind, name: basename(directory), directory, branch, status: 'ready' })
    }
    for (const workspace of listWorkspaces(ctx.db, projectId)) {
      if (!isSettled(workspace) || repositoryOf(ctx, workspace) !== repository) continue
      const entry = workspace.kind === 'local' ? listed[0] : listed.find((it) => it.directory === workspace.directory)
      follow(ctx, workspace, entry)
    }
  })
}

/** Whether only git decides what becomes of it: Pleach is neither making nor removing it. */
function isSettled({ status, message }: Workspace): boolean {
  return status === 'ready' || (status === 'failed' && (message === folderGone || message === entryGone))
}

async function followMoved(ctx: WorktreesContext, workspace: Workspace, directory: string): Promise<void> {
  const { id, projectId, name } = workspace
  moveWorkspace(ctx.db, id, directory, name)
  if (getOrigin(ctx.db, id)) vouchFor(directory)
  ctx.events.emit('workspace.changed', projectId, { workspace: { ...workspace, directory } })
  await ctx.snapshots.release(workspace.directory)
}

function follow(ctx: WorktreesContext, workspace: Workspace, entry: ListedWorktree | undefined): void {
  const { id, directory } = workspace
  if (entry && (workspace.kind === 'local' || existsSync(join(directory, '.git')))) {
    const message = workspace.status === 'failed' ? null : workspace.message
    changeWorkspace(ctx, id, { status: 'ready', branch: entry.branch, message })
  } else if (entry) {
    changeWorkspace(ctx, id, { status: 'failed', message: folderGone })
  } else if (existsSync(directory) && getOrigin(ctx.db, id)) {
    changeWorkspace(ctx, id, { status: 'failed', message: entryGone })
  } else {
    changeWorkspace(ctx, id, { status: 'removed' })
    ctx.background(`Closing ${directory}`, ctx.snapshots.release(directory))
  }
}
