import type { Variables } from '../../system/environment.ts'
import { findWorktree } from '../../workspaces/save/examine.ts'
import { newOperation } from '../log.ts'
import type { KindNeeds } from './needs.ts'

/** Saves a worktree, then removes it, or resets it to the branch that it was started from. */
export async function removeOrReset(
  { db, operations }: KindNeeds,
  verb: 'remove' | 'reset',
  { directory, askedFrom, env }: { directory: string; askedFrom: string; env?: Variables },
  signal?: AbortSignal,
): Promise<{ operationId: string; workspaceId: string }> {
  const { id: workspaceId, projectId, name } = await findWorktree(db, verb, directory)
  const title = `${verb === 'remove' ? 'Removed' : 'Reset'} the worktree ${name}`
  const effect = { type: 'worktree', workspaceId, to: verb === 'remove' ? 'removed' : { commit: null } } as const
  const operation = { projectId, workspaceId: db.workspaces.get(askedFrom).id, title, effects: [effect] }
  return {
    workspaceId,
    operationId: await operations.perform(newOperation({ ...operation, kind: `worktree-${verb}` }), { signal, env }),
  }
}
