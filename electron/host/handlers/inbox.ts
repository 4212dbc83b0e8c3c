import { toInbox } from '../../graph/views.ts'
import { handle } from '../implementer.ts'

export const inbox = handle('inbox', {
  list: ({ db, approvals }) => toInbox(db, approvals.pending),
  answer: ({ approvals }, { id, decision, reason }) => approvals.answer(id, decision, reason),
  reply: ({ approvals }, { id, text }) => approvals.reply(id, text),
  dismiss: ({ db }, { ids }) => db.transaction(() => ids.map((id) => db.notices.delete(id))),
})
