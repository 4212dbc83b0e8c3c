import { PleachError } from '../../../shared/errors.ts'
import { branches } from '../../db/branches.ts'
import { unsentMessages } from '../../db/drafts.ts'
import type { SessionsContext } from '../context.ts'
import { announceBranch, announceSession, projectIdOf } from '../views.ts'

/** Takes a message off its branch's queue, and answers with its text. With `keep` it returns to the draft. */
export function unqueue(ctx: SessionsContext, id: string, { keep }: { keep: boolean }): string {
  const turn = ctx.live.turns.get(id)
  if (!turn || turn.started)
    throw new PleachError('NotFoundError', 'That message is no longer queued. Stop its turn instead.')
  ctx.live.turns.delete(id)
  turn.ended.resolve()
  const { id: branchId, sessionId, queue, status } = branches.get(ctx.db, turn.input.branchId)
  const isIdle = status === 'queued' && ctx.live.turnsOf(branchId).length === 0
  if (!keep) unsentMessages.delete(ctx.db, id)
  announceBranch(ctx, branchId, {
    queue: queue.filter((message) => message.id !== id),
    ...(isIdle && { status: 'idle' }),
  })
  announceSession(ctx, sessionId)
  if (keep) ctx.events.emit('message.returned', projectIdOf(ctx, { sessionId }), { branchId })
  return queue.find((message) => message.id === id)?.text ?? ''
}

/** Stops a branch's turn and waits for it to close. Queued messages return to the draft; their texts are the answer. */
export async function stopAndKeepQueue(ctx: SessionsContext, branchId: string): Promise<string[]> {
  const turns = ctx.live.turnsOf(branchId)
  const running = turns.filter((turn) => turn.started)
  const unsent = turns.filter((turn) => !turn.started).map((turn) => unqueue(ctx, turn.id, { keep: true }))
  for (const turn of running) turn.stop.abort()
  ctx.live.compactions.get(branchId)?.abort()
  await Promise.all(running.map((turn) => turn.ended.promise))
  return unsent
}

export async function stopEverything(ctx: SessionsContext): Promise<void> {
  ctx.live.shutdown.abort()
  for (const timer of ctx.live.forecastTimers.values()) clearTimeout(timer)
  const busy = new Set(ctx.live.turns.values().map((turn) => turn.input.branchId))
  await Promise.all([...busy].map((branchId) => stopAndKeepQueue(ctx, branchId)))
  await Promise.all(ctx.live.verifications.values())
}
