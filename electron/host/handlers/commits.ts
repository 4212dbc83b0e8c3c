import { inspectModelInput } from '../../graph/conversation/messages.ts'
import { toCommit } from '../../graph/views.ts'
import { handle } from '../implementer.ts'

export const commits = handle('commits', {
  get: ({ db }, { id }) => toCommit(db, db.commits.resolve(id)),
  context: ({ db }, { id }) => inspectModelInput(db, db.commits.resolve(id)),
  pin: ({ db }, { id, pinned }) => db.commits.update(db.commits.resolve(id).id, { pinned }),
})
