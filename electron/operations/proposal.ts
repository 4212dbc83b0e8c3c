import { PleachError } from '../../shared/errors.ts'
import type { Choice } from '../../shared/files.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord, Marks } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { CommitEffect } from '../db/effects.ts'
import type { ManifestEntry } from '../db/manifests.ts'
import type { Version } from '../db/versions.ts'
import type { GitChange } from '../git/state/changes.ts'
import type { GitPlan } from '../git/state/plan.ts'
import { heldBy, transitionsOf } from '../graph/manifests.ts'
import type { View } from '../graph/marks.ts'
import type { Plan } from '../merge/plan.ts'
import type { PathChange, SnapshotId, Transition } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'

/** What a kind of operation may look at: the branch that it would change, and the files as they are now. */
export interface Scene {
  readonly db: Db
  readonly store: Store
  readonly branch: BranchRecord
  readonly view: View
  readonly signal: AbortSignal
  /** The user's choice for whatever is in doubt. */
  readonly resolve?: Choice
  /** Of `branch`, with the paths in `include` captured even where they are ignored. */
  present(include?: readonly string[]): Promise<Version>
  presentOf(branchId: string): Promise<Version>
  /** The commands that these commits left running in this branch's workspace. */
  leftovers(commitIds: readonly string[]): string[]
  /** What these commits did to git's state, in order, as far as they did it in this branch's workspace. */
  gitOf(commits: readonly CommitRecord[]): GitChange[]
  planBoth(request: TakingBack): Promise<{ plan: Plan; git: GitPlan }>
}

/** A way back for the files and for git's state. */
interface TakingBack {
  /** Oldest first. */
  readonly steps: readonly Transition[]
  readonly now: SnapshotId
  readonly wanted: readonly GitChange[]
  /** The commits whose work goes, oldest first. */
  readonly leaving: readonly CommitRecord[]
}

export type OperationCommit = Exclude<CommitRecord, { kind: 'root' | 'turn' | 'compaction' }>

/** The plan once the user's choices are made. */
export interface Resolved {
  readonly changes: readonly PathChange[]
  /** Whether git's state changes too. */
  readonly movesGit: boolean
  /** The paths that the operation concerns and leaves as they are. */
  readonly kept: ReadonlySet<string>
}

/** What an operation would do to a branch. Making one writes nothing. */
export interface Proposal<Made extends OperationCommit = OperationCommit> extends Partial<
  Pick<CommitEffect, 'versionParents' | 'sources' | 'carried'>
> {
  readonly before: SnapshotId
  readonly plan: Plan
  readonly git?: GitPlan
  readonly commit: Made
  /** The commits whose work goes. What they left running would write it again, so that is stopped first. */
  readonly leaving?: readonly string[]
  /** What else its preview shows. If that changes, the plan is stale. */
  readonly shown?: unknown
  /** Why it is not worth a commit; null if it is. */
  whyIdle?(resolved: Resolved): string | null
  /** What the user's choices change in the commit. */
  amend?(resolved: Resolved): Partial<Pick<CommitRecord, 'marks' | 'narration'>>
}

/** Of a call whose closing snapshot failed, only the start is known. The user says whether all since then is the call's. */
export function toTakeBack(
  { db, branch, resolve }: Scene,
  commit: CommitRecord,
  entries: readonly ManifestEntry[],
  now: SnapshotId,
): Transition[] {
  const manifest = heldBy(db, branch, entries)
  const open = manifest.findIndex(({ after }) => !after)
  const before = manifest[open]?.before
  if (!before || commit.status === 'running' || resolve === 'keep') return transitionsOf(manifest)
  if (resolve === 'take') return [...transitionsOf(manifest.slice(0, open)), { before, after: now }]
  throw new PleachError(
    'SnapshotError',
    `The files could not be backed up at the end of "${commit.title}", so its last changes cannot be told from later ones. Add --resolve take to take back all that changed since, or --resolve keep to leave it.`,
  )
}

export function isWork({ kind }: CommitRecord): boolean {
  return kind === 'turn' || kind === 'merge'
}

/** The commit that a revert is about in the end, through any undo and redo of it. Any other commit is about itself. */
export function subjectOf(db: Db, commit: CommitRecord): CommitRecord {
  return commit.kind === 'revert' ? subjectOf(db, db.commits.get(commit.targetId)) : commit
}

/** How titles and the model name a commit. */
export function quote(db: Db, commit: CommitRecord): string {
  if (commit.kind === 'turn' || commit.kind === 'root') return `"${commit.title}"`
  if (commit.kind === 'merge') return `the merge of ${commit.merged.map(({ label }) => label).join(', ')}`
  if (commit.kind !== 'revert') return `the ${commit.kind}`
  const isRestore = commit.marks[commit.targetId]?.reverted === false
  return `the ${isRestore ? 'restore' : 'revert'} of ${quote(db, subjectOf(db, commit))}`
}

/** Tells the model of the turns and merges whose marks these change. */
export function narrateMarks(db: Db, view: View, marks: Marks): string[] {
  return Object.entries(marks).flatMap(([id, { reverted }]) => {
    const commit = db.commits.get(id)
    if (!isWork(commit) || view.isReverted(id) === reverted) return []
    return reverted
      ? `The user reverted ${quote(db, commit)}. Its changes are taken back.`
      : `The user restored ${quote(db, commit)}. Its changes are in force again.`
  })
}
