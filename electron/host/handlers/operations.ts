import { checkMerge } from '../../checks/check.ts'
import { operationsOf } from '../../db/operations.ts'
import { viewsOf } from '../../graph/marks.ts'
import { restore, revert } from '../../operations/kinds/revert.ts'
import { rewind } from '../../operations/kinds/rewind.ts'
import { undoOrRedo } from '../../operations/kinds/undo.ts'
import { toOperation } from '../../operations/log.ts'
import { mergeAndDescribe } from '../../turns/merging.ts'
import { resolveWithAgent } from '../../turns/resolve-with-agent.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.operations

export const operations = {
  list: calls.list.handler(({ input, context: { db } }) => {
    const viewOf = viewsOf(db)
    return operationsOf(db, input.projectId, input.limit).map((operation) => toOperation(db, operation, viewOf))
  }),
  revert: calls.revert.handler(({ input, context, signal }) => revert(context.db, context.operations, input, signal)),
  restore: calls.restore.handler(({ input, context, signal }) =>
    restore(context.db, context.operations, input, signal),
  ),
  rewind: calls.rewind.handler(({ input, context, signal }) => rewind(context.db, context.operations, input, signal)),
  merge: calls.merge.handler(({ input, context, signal }) => mergeAndDescribe(context, input, { signal })),
  checkMerge: calls.checkMerge.handler(({ input, context, signal }) => checkMerge(context, input, signal)),
  resolveWithAgent: calls.resolveWithAgent.handler(({ input, context, signal }) =>
    resolveWithAgent(context, input, signal),
  ),
  undo: calls.undo.handler(({ input, context, signal }) =>
    undoOrRedo(context.db, context.operations, 'undo', input, signal),
  ),
  redo: calls.redo.handler(({ input, context, signal }) =>
    undoOrRedo(context.db, context.operations, 'redo', input, signal),
  ),
}
