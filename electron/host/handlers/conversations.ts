import { toSession } from '../../graph/views.ts'
import { handle } from '../implementer.ts'

// Loaded on demand, which keeps the protocol's SDK out of the host's start-up.
export const conversations = handle('conversations', {
  async list(context, input, signal) {
    const { listConversations } = await import('../../turns/conversations/list.ts')
    return listConversations(context, input, signal)
  },
  async continue(context, input, signal) {
    const { continueConversation } = await import('../../turns/conversations/continue.ts')
    return toSession(context.db, await continueConversation(context, input, signal))
  },
})
