import type { Db } from '../../db/database.ts'
import { getWorkspace, type WorkspaceRecord } from '../../db/workspaces.ts'
import type { Circumstances } from '../effects/step.ts'
import { newOperation } from '../log.ts'
import type { Operations } from '../run.ts'

/** Saves a worktree, then removes it, or resets it to the branch that it was started from. */
export function removeOrReset(
  db: Db,
  operations: Operations,
  { verb, workspace, askedFrom }: { verb: 'remove' | 'reset'; workspace: WorkspaceRecord; askedFrom: string },
  circumstances: Circumstances,
): Promise<string> {
  const { id: workspaceId, projectId, name } = workspace
  const operation = newOperation({
    projectId,
    workspaceId: getWorkspace(db, askedFrom).id,
    kind: `worktree-${verb}`,
    title: `${verb === 'remove' ? 'Removed' : 'Reset'} the worktree ${name}`,
    effects: [{ type: 'worktree', workspaceId, to: verb === 'remove' ? 'removed' : { commit: null } }],
  })
  return operations.perform(operation, circumstances)
}
