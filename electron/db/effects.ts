import type { GitPlan } from '../git/state/plan.ts'
import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import type { CommitRecord } from './commits.ts'
import type { ManifestEntry } from './manifests.ts'
import type { Version } from './versions.ts'

/** Writes files, and adds the commit that records them. Its inverse is planned anew, as a three-way merge. */
export interface CommitEffect {
  readonly type: 'commit'
  readonly commit: CommitRecord
  readonly before: SnapshotId
  readonly changes: PathChange[]
  readonly git?: Pick<GitPlan, 'changes' | 'head'>
  readonly carried: readonly ManifestEntry[]
  readonly versionParents: string[]
  /** The present files of a merge's branches, which become their latest versions. */
  readonly sources: readonly { readonly branchId: string; readonly version: Version }[]
}

/** Removes a worktree, brings a removed one back, or replaces what it holds by a commit's files or by a save. A null commit is its base's latest. */
export interface WorktreeEffect {
  readonly type: 'worktree'
  readonly workspaceId: string
  readonly to: 'removed' | 'present' | { readonly commit: string | null } | { readonly saveId: string }
  /** What the worktree held before, once that is saved. */
  readonly saveId?: string
  /** The step under way, and when it began. What changed in the folder after that is not the effect's to take. */
  readonly begun?: { readonly step: 'begin' | 'refill'; readonly at: number }
  /** It only tidies up after this merged branch, and leaves a worktree that is in use again. */
  readonly ofMerged?: string
}

export type Standing = 'open' | 'discarded' | { readonly mergedInto: string }

/** Changes where a branch stands, unless something else has done so meanwhile. */
export interface StandingEffect {
  readonly type: 'standing'
  readonly branchId: string
  readonly from: Standing
  readonly to: Standing
  /** The parent's model did it, and need not be told. */
  readonly byModel?: boolean
}

/** Moves the git branch `base`, with the files where it is checked out, unless it is no longer at `from`. */
export interface LandingEffect {
  readonly type: 'landing'
  /** The worktree, its git branch, and the commit of it that lands. */
  readonly workspaceId: string
  readonly branch: string
  readonly tip: string
  readonly base: string
  readonly from: string
  readonly to: string
  readonly undoes?: boolean
}

/** An effect that knows its own inverse. */
export type PlainEffect = WorktreeEffect | StandingEffect | LandingEffect

/** One change that an operation makes. Applying it twice is safe, so a crash is mended by applying it again. */
export type Effect = CommitEffect | PlainEffect
