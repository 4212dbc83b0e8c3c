import type { SnapshotId } from '../snapshots/manifest.ts'
import { Table } from './table.ts'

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

export class Saves extends Table<Save> {
  /** The save that would bring a removed worktree back. */
  findRemoval(workspaceId: string): Save | undefined {
    const clause = "workspace_id = ? AND data ->> 'kind' = 'remove' ORDER BY data ->> 'createdAt' DESC"
    const [latest] = this.where(clause, workspaceId)
    return latest?.spent ? undefined : latest
  }

  of(projectId: string): Save[] {
    return this.where('workspace_id IN (SELECT id FROM workspaces WHERE project_id = ?)', projectId)
  }
}
