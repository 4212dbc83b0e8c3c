import type { Db } from '../../db/database.ts'
import { attempt, type Background } from '../../system/background.ts'
import { syncWithGit } from '../projects/sync.ts'
import type { Workspaces } from '../workspaces.ts'
import { failCreation } from './maker.ts'

/** At start-up: settles what the last host left running, and catches up with what happened in git meanwhile. */
export async function reconcileWorkspaces(db: Db, workspaces: Workspaces, background: Background): Promise<void> {
  for (const { id, kind, name, status, setup } of db.workspaces.list()) {
    const workspace = workspaces.get(id)
    workspace.update({ runCommandActive: false, runCommandFailed: false })
    // A removal that was still saving has taken nothing.
    if (status === 'removing') workspace.update({ status: 'ready' })
    // A checkout has no set-up to retry. What ran there was an install, which is still on offer.
    if (setup === 'running' && kind === 'local') workspace.update({ setup: 'none' })
    else if (setup === 'running')
      workspace.update({ setup: 'failed', message: 'Its set-up failed: Pleach stopped while it ran. Retry it.' })
    if (status !== 'creating') continue
    const failing = failCreation(workspace, 'Pleach stopped before its files were there.')
    await attempt(background, `Clearing away ${name}`, failing)
  }
  await Promise.all(
    db.projects
      .list()
      .map(({ id, name }) => attempt(background, `Listing the worktrees of ${name}`, syncWithGit(db, workspaces, id))),
  )
}
