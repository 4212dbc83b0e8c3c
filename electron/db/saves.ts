import type { SnapshotId } from '../snapshots/manifest.ts'
import type { Db } from './database.ts'
import { Table } from './documents.ts'

export interface GitPosition {
  /** Null while the branch has no commit. */
  readonly head: string | null
  readonly branch: string | null
}

/** All that it takes to bring a worktree back. */
export interface Save extends GitPosition {
  readonly id: string
  readonly kind: 'remove' | 'reset'
  readonly workspaceId: string
  /** Null when there were no files to save, or git no longer knew them. */
  readonly snapshot: SnapshotId | null
  /** The name of its entry in the trash. */
  readonly trash: string
  /** Whether the files were there. */
  readonly hadFiles: boolean
  readonly repository: string
  /** The commit under `refs/pleach/` that holds on to everything below; null if git had nothing of the worktree. */
  readonly keeper: string | null
  /** What was staged, as a tree; null if the index had conflicts or was gone. */
  readonly staged: string | null
  /** The branch that Pleach made for it, which a removal deletes. */
  readonly ownBranch: { readonly name: string; readonly tip: string; readonly config: [string, string][] } | null
  readonly submodules: readonly (GitPosition & { readonly path: string })[]
  /** It has been brought back, or what it was made for did not happen. */
  readonly spent: boolean
  readonly createdAt: number
}

export const saves = new Table<Save>('saves', 'saved worktree')

/** The save that would bring a removed worktree back. */
export function findRemovalSave(db: Db, workspaceId: string): Save | undefined {
  const clause = "workspace_id = ? AND data ->> 'kind' = 'remove' ORDER BY data ->> 'createdAt' DESC"
  const [latest] = saves.where(db, clause, workspaceId)
  return latest?.spent ? undefined : latest
}

export function savesOf(db: Db, projectId: string): Save[] {
  return saves.where(db, 'workspace_id IN (SELECT id FROM workspaces WHERE project_id = ?)', projectId)
}
