import { create } from 'zustand'
import type { PlanOptions } from '../../shared/contract/operations.ts'
import type { Outcome } from '../../shared/sessions.ts'
import { useSession } from '../state/session.ts'

export type RunOptions = Partial<PlanOptions> & { only?: 'files' | 'conversation'; files?: string[] }

/** A revert, rewind, undo or redo that waits for the user to see its plan. */
export interface PlanRequest {
  /** Tells a preview from the one that it replaces. */
  readonly id: string
  readonly title: string
  readonly description: string
  /** The label of the button that applies it. */
  readonly verb: 'Revert' | 'Rewind' | 'Undo' | 'Redo'
  /** The paths of a revert that the user may leave out of it. */
  readonly optionalPaths?: readonly string[]
  readonly run: (options: RunOptions, call?: { signal: AbortSignal }) => Promise<Outcome>
  /** Null when the user cancels. */
  readonly settle: (applied: Outcome | null) => void
}

export interface MergeRequest {
  readonly into: string
  readonly branches: string[]
  /** The page to start on. */
  readonly page?: 'check'
}

interface OperationDialogs {
  readonly plan: PlanRequest | null
  readonly merge: MergeRequest | null
  readonly bestOfGroupId: string | null
}

export const useOperationDialogs = create<OperationDialogs>(() => ({ plan: null, merge: null, bestOfGroupId: null }))

export function closeOperationDialogs(): void {
  useOperationDialogs.getState().plan?.settle(null)
  useOperationDialogs.setState({ merge: null, bestOfGroupId: null })
}

// A notification or a shortcut can open another session under a dialog. What was written in it is kept.
useSession.subscribe(({ session }, before) => session?.id !== before.session?.id && closeOperationDialogs())
