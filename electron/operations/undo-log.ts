import { PleachError } from '../../shared/errors.ts'
import type { Operation } from '../../shared/sessions.ts'
import { commits, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { documentTable, type Table } from '../db/documents.ts'
import { newId } from '../system/ids.ts'
import type { SavedWorktree } from '../workspaces/save/saved.ts'

export interface OperationRecord extends Operation {
  /** Orders what `redo` may bring back. Null unless `undo` took the operation back. */
  readonly undoOrder: number | null
  /** The worktrees that it removed or reset. */
  readonly saved: readonly SavedWorktree[]
  /** What undoing or redoing a reset is replacing. It becomes `saved` once that has ended. */
  readonly displaced?: SavedWorktree
  /** True until the worktrees of a merge's sub-agents agree with whether the merge is in force. */
  readonly unsettled: boolean
}

export const operations: Table<OperationRecord> = documentTable('operations', 'operation')

export function newOperation(
  fields: Pick<OperationRecord, 'projectId' | 'workspaceId' | 'kind' | 'title'> & Partial<OperationRecord>,
): OperationRecord {
  return {
    id: newId(),
    sessionId: null,
    commitId: null,
    branchId: null,
    setAside: false,
    undone: false,
    expired: false,
    createdAt: Date.now(),
    undoOrder: null,
    saved: [],
    unsettled: false,
    ...fields,
  }
}

/** The operation that makes `commit` undoable from a workspace. It shares the commit's id. */
export function operationFor(commit: CommitRecord, projectId: string, workspaceId: string): OperationRecord {
  const { id, sessionId, title, kind } = commit
  if (kind === 'root') throw new PleachError('InternalError', "A session's start is not an operation.")
  return newOperation({
    id,
    commitId: id,
    branchId: commit.branchId,
    sessionId,
    title,
    kind,
    projectId,
    workspaceId,
    unsettled: kind === 'merge',
  })
}

export function nextUndoOrder(db: Db, workspaceId: string): number {
  return (latestUndone(db, workspaceId)?.undoOrder ?? 0) + 1
}

export function latestUndoable(db: Db, workspaceId: string): OperationRecord | undefined {
  return operations.where(
    db,
    "workspace_id = ? AND NOT data ->> 'undone' ORDER BY sequence DESC LIMIT 1",
    workspaceId,
  )[0]
}

export function latestUndone(db: Db, workspaceId: string): OperationRecord | undefined {
  const clause = "workspace_id = ? AND data ->> 'undoOrder' IS NOT NULL ORDER BY data ->> 'undoOrder' DESC LIMIT 1"
  return operations.where(db, clause, workspaceId)[0]
}

/** After a redo, `undo` must find that operation before any that was asked for in between. */
export function makeLatest(db: Db, id: string): void {
  if (latestUndoable(db, operations.get(db, id).workspaceId)?.id === id) return
  db.run('UPDATE operations SET sequence = (SELECT max(sequence) + 1 FROM operations) WHERE id = ?', id)
}

/** An undone merge or revert that `commit` makes anew is no longer offered to `redo`. */
export function supersede(db: Db, commit: CommitRecord): void {
  const clause = "workspace_id = ? AND commit_id NOT NULL AND data ->> 'undoOrder' IS NOT NULL"
  for (const { id } of operations.where(db, clause, operations.get(db, commit.id).workspaceId)) {
    const undone = commits.get(db, id)
    if (undone.kind !== commit.kind || undone.branchId !== commit.branchId) continue
    const isRepeated =
      commit.kind === 'merge'
        ? undone.merged.some((source) => commit.merged.some(({ branchId }) => branchId === source.branchId))
        : undone.targetId === commit.targetId
    if (isRepeated) operations.update(db, id, { undoOrder: null })
  }
}
