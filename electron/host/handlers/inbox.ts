import { notices } from '../../db/sessions.ts'
import { toInbox } from '../../graph/views.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.inbox

export const inbox = {
  list: calls.list.handler(({ context }) => toInbox(context.db, context.approvals.pending)),
  answer: calls.answer.handler(({ input, context }) => {
    context.approvals.answer(input.id, input.decision)
    return true as const
  }),
  dismiss: calls.dismiss.handler(({ input, context: { db } }) => {
    db.transaction(() => input.ids.map((id) => notices.delete(db, id)))
    return true as const
  }),
}
