import type { OperationKind } from '../../shared/sessions.ts'
import type { Effect, PlainEffect } from './effects.ts'
import { Table } from './table.ts'

/** An entry of the undo log. One that has a commit shares its id, and is undone where that commit is marked reverted. */
export interface OperationRecord {
  readonly id: string
  readonly projectId: string
  /** The workspace that asked for it. */
  readonly workspaceId: string
  readonly sessionId: string | null
  readonly branchId: string | null
  readonly commitId: string | null
  readonly kind: OperationKind
  readonly title: string
  /** What it did beside its commit. Without a commit, what its latest undo or redo did: the next one inverts that. */
  readonly effects: readonly PlainEffect[]
  /** An undo or a redo that failed half-way. The next one goes on with it, since it holds the first save. */
  readonly unfinished?: readonly PlainEffect[]
  readonly undoneWithoutCommit?: boolean
  /** `undo` found nothing of it to write, and went on to the operation before. */
  readonly passed?: boolean
  /** Orders what `redo` may bring back. Null unless `undo` took the operation back. */
  readonly undoOrder: number | null
  readonly expired: boolean
  readonly createdAt: number
}

/** An operation that has begun, with all that it takes to finish it, by this host or by the next. */
export interface JournalEntry {
  readonly id: string
  readonly projectId: string
  readonly title: string
  readonly effects: readonly Effect[]
  /** How many of the effects are done. */
  readonly next: number
  /** Null for Pleach's own tidying, which nobody would undo. */
  readonly log:
    | { readonly type: 'add'; readonly operation: OperationRecord }
    | { readonly type: 'undo' | 'redo'; readonly operationId: string }
    | null
  readonly logged: boolean
}

/** Who asks for an undo: a workspace, or one branch in it. */
export interface Asker {
  readonly projectId: string
  readonly workspaceId: string | null
  readonly branchId: string | null
}

export class UndoLog extends Table<OperationRecord> {
  /** Newest first. */
  of(projectId: string, limit = -1): OperationRecord[] {
    return this.where('project_id = ? ORDER BY sequence DESC LIMIT ?', projectId, limit)
  }

  /** What an asker asked for, and what was done to its worktree or its branch, in the order that `verb` goes through them. */
  *askedBy(asker: Asker, verb: 'undo' | 'redo'): Generator<OperationRecord> {
    const sql = `SELECT id FROM operations WHERE project_id = @projectId
    AND (iif(@branchId IS NULL OR data ->> 'branchId' IS NULL, workspace_id = @workspaceId, data ->> 'branchId' = @branchId)
      OR commit_id IS NULL AND EXISTS (SELECT 1 FROM json_each(data, '$.effects')
        WHERE value ->> 'workspaceId' = @workspaceId OR value ->> 'branchId' = @branchId))
    ${verb === 'undo' ? 'ORDER BY sequence' : "AND data ->> 'undoOrder' NOT NULL ORDER BY data ->> 'undoOrder'"} DESC`
    for (const { id } of this.sql.all<{ id: string }>(sql, asker)) yield this.get(id)
  }

  nextUndoOrder(projectId: string): number {
    const sql = "SELECT max(data ->> 'undoOrder') AS last FROM operations WHERE project_id = ?"
    return (this.sql.get<{ last: number | null }>(sql, projectId)?.last ?? 0) + 1
  }

  /** After a redo, `undo` must find that operation before any that was asked for in between. */
  makeLatest(id: string): void {
    const sql = `UPDATE operations AS redone SET sequence = (SELECT max(sequence) + 1 FROM operations) WHERE id = ?
    AND EXISTS (SELECT 1 FROM operations WHERE project_id = redone.project_id AND sequence > redone.sequence AND data ->> 'undoOrder' IS NULL)`
    this.sql.run(sql, id)
  }

  /** Those without a commit, such as a worktree's removal, that were made before `time`. */
  expirable(projectId: string, time: number): OperationRecord[] {
    const clause = "project_id = ? AND commit_id IS NULL AND NOT data ->> 'expired' AND data ->> 'createdAt' < ?"
    return this.where(clause, projectId, time)
  }
}
