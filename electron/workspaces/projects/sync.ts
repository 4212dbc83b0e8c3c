import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { shareKeys } from '../../git/crypt.ts'
import { vouchFor } from '../../git/run.ts'
import { findEntry, type ListedWorktree, listWorktrees } from '../../git/worktree-list.ts'
import { aloneIn } from '../../system/locks.ts'
import type { Workspace } from '../workspace.ts'
import type { Workspaces } from '../workspaces.ts'

const folderGone = 'Its folder is gone. Remove the worktree to clear what git still keeps of it.'
const entryGone = 'Git no longer lists this worktree. Remove it to move its files to the trash.'

/** Brings a project's workspaces in line with git, where the user may have added, moved, switched or removed some. */
export async function syncWithGit(db: Db, workspaces: Workspaces, projectId: string): Promise<void> {
  const repository = db.projects.repositoryOf(projectId)
  if (!repository) return
  await aloneIn(repository, async () => {
    const listed = await listWorktrees(repository)
    // A repository on a disk that is not mounted says nothing about its worktrees.
    if (listed.length === 0) return
    for (const [index, { directory, branch, bare }] of listed.entries()) {
      if (bare || !existsSync(join(directory, '.git')) || db.workspaces.at(directory)) continue
      const kind = index === 0 ? 'local' : 'worktree'
      // `git worktree move` keeps the entry's name, which is the first folder's, with a number if that was taken.
      const entry = basename((await findEntry(repository, directory)) ?? '')
      const moved = db.workspaces
        .list(projectId)
        .find(
          (it) =>
            it.kind === 'worktree' &&
            isSettled(it) &&
            (entry === it.name || (entry.startsWith(it.name) && branch === it.branch)) &&
            !listed.some((other) => other.directory === it.directory),
        )
      if (moved) await followMoved(workspaces.get(moved.id), directory)
      else db.workspaces.add({ projectId, kind, name: basename(directory), directory, branch, status: 'ready' })
    }
    for (const record of db.workspaces.list(projectId)) {
      const workspace = workspaces.get(record.id)
      if (!isSettled(record) || workspace.repository !== repository) continue
      const entry = record.kind === 'local' ? listed[0] : listed.find((it) => it.directory === record.directory)
      await follow(workspace, entry)
      // Git-crypt may have been set up since the worktree was made.
      if (workspace.origin) await shareKeys(repository, record.directory)
    }
  })
}

/** Whether only git decides what becomes of it: Pleach is neither making nor removing it. */
function isSettled({ status, message }: WorkspaceRecord): boolean {
  return status === 'ready' || (status === 'failed' && (message === folderGone || message === entryGone))
}

async function followMoved(workspace: Workspace, directory: string): Promise<void> {
  const released = workspace.stopTracking()
  workspace.update({ directory })
  if (workspace.origin) vouchFor(directory)
  await released
}

async function follow(workspace: Workspace, entry: ListedWorktree | undefined): Promise<void> {
  const { kind, directory, status, message } = workspace.record
  if (entry && (kind === 'local' || existsSync(join(directory, '.git')))) {
    workspace.update({ status: 'ready', branch: entry.branch, message: status === 'failed' ? null : message })
  } else if (entry) {
    workspace.update({ status: 'failed', message: folderGone })
  } else if (existsSync(directory) && workspace.origin) {
    workspace.update({ status: 'failed', message: entryGone })
  } else {
    workspace.update({ status: 'removed' })
    await workspace.stopTracking()
  }
}
