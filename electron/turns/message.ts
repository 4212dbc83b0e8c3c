import type { TurnInput } from '../../shared/contract/turns.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import type { Db } from '../db/database.ts'
import type { Runner } from './runner.ts'

/** A message from the moment it is sent until its turn, and any that carry it on, have ended. */
export interface Message {
  readonly id: string
  readonly input: TurnInput
  /** A message that steers this one brings its own prompt and model. */
  runner: Runner
  /** Its reason is a `StopReason`. */
  readonly stop: AbortController
  /** Stops only the turn that is running, for a steering message that cannot wait. */
  cut?: AbortController
  /** Settles when the branch is free again, or when the message joins another. */
  readonly ended: PromiseWithResolvers<void>
  /** Frees the branch. */
  vacate(): void
  started: boolean
  /** The message that this one steered, and whose result it shares. */
  joined?: Message
  /** The message whose model gave this one to its sub-agent. */
  readonly lead?: Message
  approve: ApproveMode
  /** Plan mode, where it is not left to the branch. */
  plan?: boolean
  /** Why the turn fails although its agent ends well, so that nobody takes its work for complete. */
  shortfall?: string
}

/** Whether the message's agent may only read. */
export function isPlanning(db: Db, { plan, input, lead }: Message): boolean {
  return (plan ?? db.branches.get(input.branchId).planning ?? false) || (lead !== undefined && onlyPlans(db, lead))
}

/** The same, or another agent is in a plan mode of its own, which holds for what Pleach does on its behalf. */
export function onlyPlans(db: Db, message: Message): boolean {
  const { agent, model } = message.runner
  const { mode, agentOptions } = db.branches.get(message.input.branchId)
  // Codex keeps it apart from its other modes.
  const isOwnMode = !model && [mode, agentOptions?.[agent]?.collaboration_mode].includes('plan')
  return isOwnMode || isPlanning(db, message)
}
