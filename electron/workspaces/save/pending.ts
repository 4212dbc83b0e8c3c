import type { BaseContext } from '../../db/base-context.ts'
import { listPending, setPending } from '../../db/workspaces.ts'
import type { SavedWorktree } from './saved.ts'

/** The journal of a worktree: the step under way. Each step can be run again, so start-up finishes it. */
export type Pending = { readonly saved: SavedWorktree } & (
  | { readonly step: 'remove' }
  | { readonly step: 'reset'; readonly target: string }
  /** The first half of undoing a reset: the present goes to the trash. */
  | { readonly step: 'clear'; readonly present: SavedWorktree }
  /** The first half of undoing a removal: git learns of the worktree again. */
  | { readonly step: 'register' }
  /** The second half of both: the saved files come back. */
  | { readonly step: 'refill' }
)

export function beginStep(ctx: BaseContext, pending: Pending): void {
  setPending(ctx.db, pending.saved.workspaceId, pending)
}

export function endSteps(ctx: BaseContext, saved: SavedWorktree): void {
  setPending(ctx.db, saved.workspaceId, null)
}

export function pendingSteps(ctx: BaseContext): Pending[] {
  return listPending(ctx.db) as Pending[]
}
