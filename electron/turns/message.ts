import type { TurnInput } from '../../shared/contract/turns.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import type { Runner } from './runner.ts'

/** A message from the moment it is sent until its turn, and any that carry it on, have ended. */
export interface Message {
  readonly id: string
  readonly input: TurnInput
  readonly runner: Runner
  /** Its reason is a `StopReason`. */
  readonly stop: AbortController
  /** Settles when the branch is free again. */
  readonly ended: PromiseWithResolvers<void>
  /** Frees the branch. */
  vacate(): void
  started: boolean
  approve: ApproveMode
  /** Why the turn fails although its agent ends well, so that nobody takes its work for complete. */
  shortfall?: string
}
