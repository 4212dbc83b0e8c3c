import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import { planGit } from '../git/state/plan.ts'
import { workspaceOf } from '../graph/branch-files.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Scene } from './proposal.ts'

/** Git's state goes back only in the workspace where it changed: a fork's revert must not move its parent's branch. */
export function gitScene(db: Db, workspaces: Workspaces, branch: BranchRecord): Pick<Scene, 'gitOf' | 'planGit'> {
  let hasOthers = false
  return {
    gitOf: (commits) =>
      commits.flatMap(({ id, workspaceId, git }) => {
        if (workspaceId === branch.workspaceId) return db.git.changesOf(id)
        hasOthers ||= git.length > 0
        return []
      }),

    async planGit(wanted) {
      const elsewhere = 'It was changed in another workspace, and stays.'
      const stays = hasOthers ? [{ path: 'git', reason: elsewhere }] : []
      const record = workspaceOf(db, branch)
      // A removed worktree comes back first, and is then planned for again.
      if (wanted.length === 0 || !record) return { changes: [], head: '', stays }
      const now = await workspaces.get(record.id).gitState()
      if (!now) return { changes: [], head: '', stays: [{ path: 'git', reason: 'The repository is gone.' }] }
      const plan = await planGit(record.directory, now, wanted)
      return { ...plan, stays: [...plan.stays, ...stays] }
    },
  }
}
