import { commits as records, resolveCommit } from '../../db/commits.ts'
import { inspectModelInput } from '../../graph/conversation/messages.ts'
import { toCommit } from '../../graph/views.ts'
import { handle } from '../implementer.ts'

export const commits = handle('commits', {
  get: ({ db }, { id }) => toCommit(db, resolveCommit(db, id)),
  context: ({ db }, { id }) => inspectModelInput(db, resolveCommit(db, id)),
  pin: ({ db }, { id, pinned }) => records.update(db, resolveCommit(db, id).id, { pinned }),
})
