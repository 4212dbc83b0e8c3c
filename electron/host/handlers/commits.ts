import { checkAsAsked } from '../../checks/asked.ts'
import { commitSubject } from '../../checks/subject.ts'
import { inspectModelInput } from '../../graph/conversation/messages.ts'
import { toCommit } from '../../graph/views.ts'
import { handle } from '../implementer.ts'

export const commits = handle('commits', {
  get: ({ db }, { id }) => toCommit(db, db.commits.resolve(id)),
  context: ({ db }, { id }) => inspectModelInput(db, db.commits.resolve(id)),
  check: async (context, input, signal) =>
    checkAsAsked(context, await commitSubject(context, context.db.commits.resolve(input.id)), input, signal),
  pin: ({ db }, { id, pinned }) => db.commits.update(db.commits.resolve(id).id, { pinned }),
})
