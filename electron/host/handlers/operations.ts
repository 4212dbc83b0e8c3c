import { checkAsAsked } from '../../checks/asked.ts'
import { regenerateLockFile } from '../../checks/regenerate.ts'
import { mergeSubject } from '../../checks/subject.ts'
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
    return db.operations.of(projectId, limit).map((operation) => toOperation(db, operation, viewOf))
  },
  revert,
  revertFile,
  restore,
  rewind,
  merge: (context, input, signal) => mergeAndDescribe(context, input, { signal }),
  checkMerge: async (context, input, signal) =>
    checkAsAsked(context, await mergeSubject(context, input, signal), input, signal),
  resolveWithAgent,
  regenerateLockFile,
  undo: (context, input, signal) => undoOrRedo(context, 'undo', input, signal),
  redo: (context, input, signal) => undoOrRedo(context, 'redo', input, signal),
})
