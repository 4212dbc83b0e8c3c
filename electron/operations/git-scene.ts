import type { Db } from '../db/database.ts'
import { joined, type GitChange } from '../git/state/changes.ts'
import { foreignWork } from '../git/state/foreign.ts'
import { planGit, type GitPlan } from '../git/state/plan.ts'
import { workspaceOf } from '../graph/branch-files.ts'
import { withSkipped } from '../merge/plan.ts'
import { sparingCommits } from '../merge/pulled.ts'
import { planRevert } from '../merge/take-back.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Scene } from './proposal.ts'

const isHead = ({ key }: GitChange): boolean => key === 'HEAD'

/** Git's state goes back only in the workspace where it changed: a fork's revert must not move its parent's branch. */
export function gitScene(
  db: Db,
  workspaces: Workspaces,
  { branch, store, signal }: Pick<Scene, 'branch' | 'store' | 'signal'>,
): Pick<Scene, 'gitOf' | 'planBoth'> {
  const record = workspaceOf(db, branch)
  let hasOthers = false
  const gitOf: Scene['gitOf'] = (commits) =>
    commits.flatMap(({ id, workspaceId, git }) => {
      if (workspaceId === branch.workspaceId) return db.git.changesOf(id)
      hasOthers ||= git.length > 0
      return []
    })

  /** With HEAD's value afterwards, where the plan was meant to move it. */
  async function gitPlanOf(wanted: readonly GitChange[]): Promise<[GitPlan, (string | null)?]> {
    const stays = hasOthers ? [{ path: 'git', reason: 'It was changed in another workspace, and stays.' }] : []
    // A removed worktree comes back first, and is then planned for again.
    if (wanted.length === 0 || !record) return [{ changes: [], head: '', stays }]
    const now = await workspaces.get(record.id).gitState()
    if (!now) return [{ changes: [], head: '', stays: [{ path: 'git', reason: 'The repository is gone.' }] }]
    const plan = await planGit(record.directory, now, wanted)
    const head = plan.changes.find(isHead)?.after ?? now.values.HEAD
    return [{ ...plan, stays: [...plan.stays, ...stays] }, joined(wanted).some(isHead) ? head : null]
  }

  return {
    gitOf,

    async planBoth({ steps, now, wanted, leaving }) {
      const [git, head] = await gitPlanOf(wanted)
      const checkout = record?.directory ?? ''
      // Where HEAD stays, taking others' commits from the files would have the next commit reverse them.
      const pairs = head ? await foreignWork(checkout, gitOf(leaving.filter(({ kind }) => kind === 'turn')), head) : []
      const spared = await sparingCommits(store, checkout, steps, pairs)
      const reason = 'Its changes overlap those of commits that stay, so it was left.'
      const plan = await planRevert(store, spared.steps, now, { signal })
      return {
        git,
        plan: withSkipped(
          plan,
          spared.entangled.map((path) => ({ path, reason })),
        ),
      }
    },
  }
}
