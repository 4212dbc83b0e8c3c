import type { Conflict } from '../../shared/files.ts'
import { absent, type PathState, type SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import type { Segment } from './regions.ts'

/** A file or a link on which the sides disagree. */
export interface Dispute {
  readonly kind: Conflict['kind']
  /** Who brings the other side, such as "the revert" or a branch's label. */
  readonly label: string
  readonly base: PathState
  readonly keep: PathState
  readonly take: PathState
  /** The file's text, where the dispute is in some of its lines. */
  readonly segments: readonly Segment[] | null
}

/**
 * A plan in the making: what is wanted, laid over the present. Files and folders are merged apart, so a path may be
 * wanted as both until `finish` settles it.
 */
export interface Draft {
  readonly store: Store
  readonly now: SnapshotId
  readonly signal: AbortSignal | undefined
  /** Files, links and their absence. A disputed path holds the state that `keep` would give. */
  readonly leaves: Map<string, PathState>
  /** Folders and their absence. A folder goes only if nothing remains in it. */
  readonly folders: Map<string, PathState>
  readonly disputes: Map<string, Dispute>
  readonly skipped: Map<string, string>
  /** Where to find the mode of a folder that has to come back. */
  readonly sources: SnapshotId[]
}

export function newDraft(store: Store, now: SnapshotId, signal?: AbortSignal): Draft {
  return {
    store,
    now,
    signal,
    leaves: new Map(),
    folders: new Map(),
    disputes: new Map(),
    skipped: new Map(),
    sources: [],
  }
}

export function copyDraft(draft: Draft): Draft {
  const { leaves, folders, disputes, skipped } = draft
  return {
    ...draft,
    leaves: new Map(leaves),
    folders: new Map(folders),
    disputes: new Map(disputes),
    skipped: new Map(skipped),
  }
}

export function asLeaf(state: PathState): PathState {
  return state.kind === 'folder' ? absent : state
}

export function asFolder(state: PathState): PathState {
  return state.kind === 'folder' ? state : absent
}

export function exists(state: PathState | undefined): boolean {
  return state !== undefined && state.kind !== 'absent'
}

export function dispute(draft: Draft, path: string, disputed: Dispute): void {
  draft.disputes.set(path, disputed)
  draft.leaves.set(path, disputed.keep)
}
