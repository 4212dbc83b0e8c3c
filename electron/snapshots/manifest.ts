import { megabyte } from '../../shared/settings.ts'

/** Names a workspace's whole captured state in its project's store. Equal states have equal ids. */
export type SnapshotId = string

/** How to write a file, where that differs from writing through the hard links that it has. No part of its state. */
interface HardLinks {
  /** Its present links are other files', which must not change with it. */
  readonly apart?: true
  /** A path to which it was linked, and is to be linked again. */
  readonly twin?: string
}

export type PathState =
  | ({ readonly kind: 'file'; readonly blob: string; readonly mode: number } & HardLinks)
  /** The blob holds the link's target. */
  | { readonly kind: 'link'; readonly blob: string }
  | { readonly kind: 'folder'; readonly mode: number }
  | { readonly kind: 'absent' }

/** A path that is captured on both sides and differs. It is plain JSON, and is stored as such. */
export interface PathChange {
  readonly path: string
  readonly before: PathState
  readonly after: PathState
}

/** The snapshots around one writing tool call, or around an operation's write. */
export interface Transition {
  readonly before: SnapshotId
  readonly after: SnapshotId
  /** The paths whose change may be the user's. */
  readonly unsure?: readonly string[]
}

/** How far a file is followed past the size limit. It passes through memory on its way to the store and back. */
export const largestWantedBytes = 500 * megabyte

export const absent: PathState = { kind: 'absent' }

/** The blob of a file or a link. */
export function blobOf(state: PathState): string | null {
  return 'blob' in state ? state.blob : null
}

export function modeOf(state: PathState): number | null {
  return 'mode' in state ? state.mode : null
}

export function sameState(one: PathState, other: PathState): boolean {
  return one.kind === other.kind && blobOf(one) === blobOf(other) && modeOf(one) === modeOf(other)
}
