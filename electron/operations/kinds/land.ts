import type { Db } from '../../db/database.ts'
import type { LandingEffect } from '../../db/effects.ts'
import type { Circumstances } from '../effects/step.ts'
import { newOperation } from '../log.ts'
import type { Operations } from '../run.ts'

/** Moves a worktree's base to the commit that was made for it. It is undone from that worktree. */
export function land(
  db: Db,
  operations: Operations,
  effect: LandingEffect,
  circumstances: Circumstances,
): Promise<string> {
  const { workspaceId, branch, base } = effect
  const operation = newOperation({
    projectId: db.workspaces.get(workspaceId).projectId,
    workspaceId,
    sessionId: db.branches.inWorkspace(workspaceId).at(-1)?.sessionId ?? null,
    kind: 'land',
    title: `Landed ${branch} on ${base}`,
    effects: [effect],
  })
  return operations.perform(operation, circumstances)
}
