/** A folder of dependencies that Pleach copied. */
export interface CopyRecord {
  readonly id: string
  readonly projectId: string
  /** Null for a spare. */
  readonly workspaceId: string | null
  /** Where it lies in a worktree. */
  readonly path: string
  /** The folder that it was copied from. */
  readonly source: string
  /** The one that the user installed, where `source` is itself a copy. */
  readonly original: string
  readonly kind: 'node' | 'python' | 'plain' | 'cargo' | 'cache'
  readonly files: number
  /** What it takes of the disk, which for a clone is nothing. */
  readonly bytes: number
  /** When it last equalled its source; null if it never did. */
  readonly madeAt: number | null
}

/** The lock files of a workspace that may no longer say what is installed there. Its id is the workspace's. */
export interface LockNotes {
  readonly id: string
  /** By path: the digest of the text that the install goes with, and when that was noted. */
  readonly locks: Readonly<Record<string, { readonly digest: string | null; readonly at: number }>>
  /** How the last install failed. */
  readonly failure: string | null
}
