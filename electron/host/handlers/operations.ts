import { checkMerge } from '../../checks/check.ts'
import { operationsOf } from '../../db/operations.ts'
import { viewsOf } from '../../graph/marks.ts'
import { restore, revert } from '../../operations/kinds/revert.ts'
import { revertFile } from '../../operations/kinds/revert-file.ts'
import { rewind } from '../../operations/kinds/rewind.ts'
import { undoOrRedo } from '../../operations/kinds/undo.ts'
import { toOperation } from '../../operations/log.ts'
import { mergeAndDescribe } from '../../turns/merging.ts'
import { resolveWithAgent } from '../../turns/resolve-with-agent.ts'
import { handle } from '../implementer.ts'

export const operations = handle('operations', {
  list({ db }, { projectId, limit }) {
    const viewOf = viewsOf(db)
    return operationsOf(db, projectId, limit).map((operation) => toOperation(db, operation, viewOf))
  },
  revert: ({ db, operations }, input, signal) => revert(db, operations, input, signal),
  revertFile: ({ operations }, input, signal) => revertFile(operations, input, signal),
  restore: ({ db, operations }, input, signal) => restore(db, operations, input, signal),
  rewind: ({ db, operations }, input, signal) => rewind(db, operations, input, signal),
  merge: (context, input, signal) => mergeAndDescribe(context, input, { signal }),
  checkMerge,
  resolveWithAgent,
  undo: ({ db, operations }, input, signal) => undoOrRedo(db, operations, 'undo', input, signal),
  redo: ({ db, operations }, input, signal) => undoOrRedo(db, operations, 'redo', input, signal),
})
