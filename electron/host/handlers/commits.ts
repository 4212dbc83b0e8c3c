import { commits as records, resolveCommit } from '../../db/commits.ts'
import { inspectModelInput } from '../../graph/conversation/messages.ts'
import { toCommit } from '../../graph/views.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.commits

export const commits = {
  get: calls.get.handler(({ input, context: { db } }) => toCommit(db, resolveCommit(db, input.id))),
  context: calls.context.handler(({ input, context: { db } }) => inspectModelInput(db, resolveCommit(db, input.id))),
  pin: calls.pin.handler(({ input, context: { db } }) => {
    records.update(db, resolveCommit(db, input.id).id, { pinned: input.pinned })
    return true as const
  }),
}
