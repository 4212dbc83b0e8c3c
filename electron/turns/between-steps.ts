import type { TurnHost } from '../agents/turn.ts'
import { isPlanning, type Message } from './message.ts'
import type { Uses } from './needs.ts'
import { newsOf, noNews } from './news.ts'
import type { ReplyStream } from './reply-stream.ts'
import { isSteered } from './steering.ts'

/** What a turn is told before each call of its model. */
export function betweenSteps({ db }: Uses<'db'>, message: Message, reply: ReplyStream): TurnHost['beginStep'] {
  const { branchId } = message.input
  return async ({ step, firstIndex, planning }) => {
    if (isSteered(db, branchId) || isPlanning(db, message) !== planning) return null
    const parts = newsOf(db, branchId).map((text) => ({ type: 'news' as const, step, text }))
    if (parts.length === 0) return []
    // In one transaction, so that after a crash the news is in one place, and only one.
    db.transaction(() => {
      for (const [offset, part] of parts.entries()) reply.set(firstIndex + offset, part)
      reply.save()
      db.branches.update(branchId, noNews, { quiet: true })
    })
    return parts
  }
}
