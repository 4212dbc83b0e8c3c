import { answerApproval } from '../../sessions/turns/approvals.ts'
import { dismissNotices } from '../../sessions/turns/notices.ts'
import { inboxOf } from '../../sessions/views.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.inbox

export const inbox = {
  list: calls.list.handler(({ context }) => inboxOf(context)),
  answer: calls.answer.handler(async ({ input, context }) => {
    await answerApproval(context, input.id, input.decision)
    return true as const
  }),
  dismiss: calls.dismiss.handler(({ input, context }) => {
    dismissNotices(context, input.ids)
    return true as const
  }),
}
