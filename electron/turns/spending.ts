import { PleachError } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import type { ModelAccess } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'
import { uncounted } from './refusals.ts'

/** Whether the model would spend what the cap cannot count, without the user's leave. */
function escapesCap(db: Db, { limits }: Settings, sessionId: string, { id, prices }: ModelAccess): boolean {
  return limits.dollarsPerSession !== null && prices === null && !db.sessions.get(sessionId).unpriced?.includes(id)
}

/** For a model call outside a turn, which has nowhere to ask. */
export function requireCountable(db: Db, settings: Settings, sessionId: string, model: ModelAccess): void {
  if (!escapesCap(db, settings, sessionId, model)) return
  throw new PleachError('LimitExceededError', `${uncounted(model.id)} Or send it a message first, to be asked.`)
}

/** Asks before a model runs that the cap cannot stop, and throws the refusal. */
export async function askAboutPrice(
  { db, approvals, settings }: Uses<'db' | 'approvals' | 'settings'>,
  message: Message,
  turn: CommitRecord,
  signal: AbortSignal,
): Promise<void> {
  const { model } = message.runner
  if (!model || !escapesCap(db, settings(), turn.sessionId, model)) return
  const request = { callId: '', tool: 'model', kind: 'price', title: model.id, detail: model.id } as const
  const refusal = await approvals.seek(message, turn, request, signal)
  if (refusal !== null) throw new PleachError('LimitExceededError', refusal)
}
