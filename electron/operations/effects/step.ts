import { PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { Effect, PlainEffect } from '../../db/effects.ts'
import type { BranchLocks } from '../../graph/branch-locks.ts'
import type { Background } from '../../system/background.ts'
import type { Environment, Variables } from '../../system/environment.ts'
import type { Home } from '../../system/home.ts'
import type { Dependencies } from '../../workspaces/dependencies/dependencies.ts'
import type { Trash } from '../../workspaces/save/trash.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import type { Workspaces } from '../../workspaces/workspaces.ts'

export interface EffectNeeds {
  readonly db: Db
  readonly home: Home
  readonly workspaces: Workspaces
  readonly trash: Trash
  readonly dependencies: Dependencies
  readonly locks: BranchLocks
  readonly environment: Environment
  readonly background: Background
}

/** What the caller of an operation adds to it. None of it survives a crash. */
export interface Circumstances {
  /** Cancels an effect until it begins to change anything. */
  readonly signal?: AbortSignal
  readonly env?: Variables
  readonly stopRunning?: boolean
  /** The lease under which the files were planned. A commit's effect releases it. */
  readonly lease?: Lease
}

/** One effect's turn in the journal. */
export interface Step<Applied extends Effect> extends Circumstances {
  readonly effect: Applied
  /** Stores how far the effect has come, before it changes anything more. `alongside` joins that transaction. */
  note(effect: Applied, alongside?: () => void): void
  /** Ends the effect in one transaction with `record`, which answers with the effects that follow from it. */
  finish(record: () => readonly PlainEffect[]): void
}

/** All that the journal and the undo log need to know of a type of effect. */
export interface EffectType<Applied extends PlainEffect> {
  apply(needs: EffectNeeds, step: Step<Applied>): Promise<void>
  inverse(effect: Applied): Applied
  /** Whether applying it would change nothing. */
  isMoot(db: Db, effect: Applied): boolean
  /** Throws why it cannot be applied. It runs for a preview too, and writes nothing. */
  refuse?(needs: EffectNeeds, effect: Applied): Promise<void>
}

/** A failure that left the effect half applied. Its journal entry stays, for the next start to finish. */
export class HalfAppliedError extends PleachError {}
