import { PleachError } from '../../shared/errors.ts'
import type { Choice } from '../../shared/files.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Plan } from '../merge/plan.ts'
import type { SnapshotId, Transition } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import type { JournalEntry } from './journal.ts'
import { manifestOf, stepsOf } from './manifests.ts'

/** The branch that an operation would change, and a way to see its files as they are now. */
export interface Target {
  readonly db: Db
  readonly store: Store
  readonly branch: BranchRecord
  /** The user's choice for whatever is in doubt. */
  readonly resolve?: Choice
  present(include?: readonly string[]): Promise<SnapshotId>
}

/** What an operation would do. Making one writes nothing. */
export interface Proposal extends Pick<JournalEntry, 'before' | 'commit' | 'versionParents' | 'sources'> {
  readonly plan: Plan
}

export function present<Value>(...values: (Value | null | undefined)[]): Value[] {
  return values.filter((value): value is Value => value !== null && value !== undefined)
}

export function requireBackups(commit: CommitRecord): void {
  if (!commit.expired) return
  throw new PleachError(
    'ExpiredError',
    `The backups of "${commit.title}" have expired, so its files cannot be brought back. To keep backups longer, raise limits.keepDays or limits.storeGigabytes.`,
  )
}

/** Of a call whose closing snapshot failed, only the start is known. The user says whether all since then is the call's. */
export function stepsToTakeBack({ db, resolve }: Target, commit: CommitRecord, now: SnapshotId): Transition[] {
  const manifest = manifestOf(db, commit.id)
  const open = manifest.findIndex(({ after }) => !after)
  const before = manifest[open]?.before
  if (!before || commit.status === 'running' || resolve === 'keep') return stepsOf(manifest)
  if (resolve === 'take') return [...stepsOf(manifest.slice(0, open)), { before, after: now }]
  throw new PleachError(
    'SnapshotError',
    `The files could not be backed up at the end of "${commit.title}", so its last changes cannot be told from later ones. Add --resolve take to take back all that changed since, or --resolve keep to leave it.`,
  )
}
