import type { LimitFunction } from 'p-limit'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { Part } from '../../shared/messages.ts'
import type { Approval, Clash, TurnResult } from '../../shared/sessions.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import { Locks } from '../system/locks.ts'

/** A message from the moment it is sent until its turn, and any that carry it on, have ended. */
export interface LiveTurn {
  readonly id: string
  readonly input: TurnInput
  readonly stop: AbortController
  /** Settles when the branch is free again. */
  readonly ended: PromiseWithResolvers<void>
  started: boolean
  approve: ApproveMode
  /** Why a call was refused unasked. The turn then fails, so that a script does not take it for complete. */
  refusal?: string
}

export interface PendingApproval {
  readonly approval: Approval
  readonly createdAt: number
  answer(allowed: boolean): void
  /** Whether a rule or a mode that came since allows the call. */
  isMoot(): Promise<boolean>
}

/** What the host knows only while it runs. */
export class LiveSessions {
  readonly turns = new Map<string, LiveTurn>()
  /** The latest results by the id that `turns.send` gave, for a caller who asks after the end. */
  readonly results = new Map<string, Promise<TurnResult>>()
  /** The parts of running commits, ahead of the database by what is still streaming. */
  readonly parts = new Map<string, Part[]>()
  /** Compactions that the user asked for, by branch. */
  readonly compactions = new Map<string, AbortController>()
  readonly approvals = new Map<string, PendingApproval>()
  /** A turn or an operation holds its branch, so a branch's commits stay one line. */
  readonly branchLocks = new Locks()
  /** By session: nobody takes a branch's files as a version while an operation has half written them. Taken last. */
  readonly ancestryLocks = new Locks()
  /** By the workspace that asks, so that each undo or redo picks its operation after the one before has ended. */
  readonly undoLocks = new Locks()
  readonly arrivals = new Locks()
  readonly settlements = new Locks()
  /** The branch whose tool call is writing, by workspace. */
  readonly writers = new Map<string, string>()
  /** The walk that follows a turn, by workspace. */
  readonly verifications = new Map<string, Promise<void>>()
  /** Running sub-agents by depth. Each depth has its own limit, or parents would hold the places that their children need. */
  readonly places = new Map<number, LimitFunction>()
  readonly clashes = new Map<string, Clash[]>()
  readonly forecastTimers = new Map<string, NodeJS.Timeout>()
  readonly forecastLocks = new Locks()
  readonly shutdown = new AbortController()

  get runningTurns(): number {
    return this.turns.size
  }

  /** The running turns whose commands sent a message as this caller, directly or through sub-agents. */
  callersOf(caller: TurnInput['caller']): LiveTurn[] {
    const turn = this.turns.get(caller?.turnId ?? '')
    return turn ? [turn, ...this.callersOf(turn.input.caller)] : []
  }

  turnsOf(branchId: string): LiveTurn[] {
    return [...this.turns.values()].filter((turn) => turn.input.branchId === branchId)
  }
}
