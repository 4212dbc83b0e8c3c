/** Names a workspace's whole captured state in its project's store. Equal states have equal ids. */
export type SnapshotId = string

export type PathState =
  | { readonly kind: 'file'; readonly blob: string; readonly mode: number }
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
}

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
