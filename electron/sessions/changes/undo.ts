import type { UndoInput } from '../../../shared/contract/operations.ts'
import { branches } from '../../db/branches.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import { latestUndoable, latestUndone, operations, type OperationRecord } from '../../operations/undo-log.ts'
import type { SessionsContext } from '../context.ts'
import { move } from './revert.ts'

function named(ctx: SessionsContext, id: string): OperationRecord {
  const [only, other] = operations.where(ctx.db, 'substr(id, 1, length(?)) = ? LIMIT 2', id, id)
  if (only && !other) return only
  throw new PleachError(
    'NotFoundError',
    `${other ? 'Several operations start with' : 'There is no operation'} "${id}". \`pleach operations\` lists them.`,
  )
}

function step(ctx: SessionsContext, input: UndoInput, verb: 'undo' | 'redo'): Promise<Outcome> {
  const workspaceId = input.workspaceId ?? branches.get(ctx.db, input.branchId ?? '').workspaceId ?? ''
  return ctx.live.undoLocks.run(workspaceId, () => {
    const latest = verb === 'undo' ? latestUndoable : latestUndone
    const operation = input.id ? named(ctx, input.id) : latest(ctx.db, workspaceId)
    if (!operation) throw new PleachError('NothingToDoError', `There is nothing to ${verb} in this workspace.`)
    return move(ctx, operation, verb === 'undo', input)
  })
}

export function undo(ctx: SessionsContext, input: UndoInput): Promise<Outcome> {
  return step(ctx, input, 'undo')
}

export function redo(ctx: SessionsContext, input: UndoInput): Promise<Outcome> {
  return step(ctx, input, 'redo')
}
