import { ApproveMode } from '../../shared/settings.ts'
import type { Db } from '../db/database.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'

/** Whether a message waits for the running turn's next step. */
export function isSteered(db: Db, branchId: string): boolean {
  return db.branches.get(branchId).queue.some(({ steers }) => steers)
}

/** Waits for `work`, but not once a message waits to steer the branch, or its turn has ended. */
export async function unlessSteered(
  { db, events }: Uses<'db' | 'events'>,
  branchId: string,
  signal: AbortSignal,
  work: Promise<unknown>,
): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>()
  const look = (): void => {
    if (signal.aborted || isSteered(db, branchId)) resolve()
  }
  const unsubscribe = events.subscribe(
    ({ type, properties }) => type === 'branch.changed' && properties.branch.id === branchId && look(),
  )
  signal.addEventListener('abort', look)
  look()
  try {
    await Promise.race([work, promise])
  } finally {
    unsubscribe()
    signal.removeEventListener('abort', look)
  }
}

export function stricter(one: ApproveMode, other: ApproveMode): ApproveMode {
  return ApproveMode.options.indexOf(one) < ApproveMode.options.indexOf(other) ? one : other
}

/** Makes `steering` part of the running message, which it may restrict but never allows more. */
export function join(running: Message, steering: Message): void {
  steering.started = true
  steering.joined = running
  steering.vacate()
  steering.ended.resolve()
  running.runner = { ...steering.runner, env: running.runner.env }
  running.approve = stricter(running.approve, steering.input.approve ?? running.approve)
  if (steering.plan) running.plan = true
}
