import { omit, pick } from 'es-toolkit'
import type { Operation } from '../../shared/sessions.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Effect, PlainEffect } from '../db/effects.ts'
import type { JournalEntry, OperationRecord } from '../db/operations.ts'
import { viewsOf } from '../graph/marks.ts'
import { newId } from '../system/ids.ts'
import { inverseOf, typeOf } from './effects/types.ts'

type Undoable = Exclude<CommitRecord, { kind: 'root' }>
export type NewOperation = Pick<OperationRecord, 'projectId' | 'workspaceId' | 'kind' | 'title'> &
  Partial<OperationRecord>

export function newOperation(fields: NewOperation): OperationRecord {
  const none = { sessionId: null, branchId: null, commitId: null, undoOrder: null }
  return { id: newId(), ...none, effects: [], expired: false, createdAt: Date.now(), ...fields }
}

/** The operation that makes `commit` undoable from a workspace. */
export function operationFor(db: Db, commit: Undoable, workspaceId: string): OperationRecord {
  const shared = pick(commit, ['id', 'sessionId', 'branchId', 'title', 'kind'])
  return newOperation({ ...shared, commitId: commit.id, workspaceId, projectId: db.sessions.projectIdOf(commit) })
}

export function hasCommit({ effects }: JournalEntry): boolean {
  return effects[0]?.type === 'commit'
}

/** The effects of an entry that have changed something. */
function appliedBy({ effects, next }: JournalEntry): PlainEffect[] {
  const isBegun = (effect: Effect): boolean => effect.type === 'worktree' && effect.begun !== undefined
  return effects.filter((effect, index) => index < next || isBegun(effect)).filter((effect) => effect.type !== 'commit')
}

/**
 * Brings the undo log in line with a journal entry, and answers whether the entry is in it. An operation is there from
 * its first change, which is how a reset that fails half-way comes back. An undo without a commit counts once it is whole.
 */
export function updateLog(db: Db, entry: JournalEntry): boolean {
  const { log, logged, next } = entry
  const effects = appliedBy(entry)
  if (!log) return false
  if (log.type === 'add') {
    if (next === 0 && effects.length === 0) return false
    if (logged) db.operations.update(log.operation.id, { effects })
    else db.operations.put({ ...log.operation, effects })
    if (!logged) supersede(db, log.operation)
    return true
  }
  if (logged || next < (hasCommit(entry) ? 1 : entry.effects.length)) return logged
  const own = hasCommit(entry) ? {} : { effects, unfinished: undefined, undoneWithoutCommit: log.type === 'undo' }
  moveInLog(db, log.operationId, log.type, { ...own, passed: false })
  return true
}

export function moveInLog(db: Db, id: string, verb: 'undo' | 'redo', change: Partial<OperationRecord>): void {
  const undoOrder = verb === 'undo' ? db.operations.nextUndoOrder(db.operations.get(id).projectId) : null
  db.operations.update(id, { ...change, undoOrder })
  if (verb === 'redo') db.operations.makeLatest(id)
}

/** An operation that failed without a change leaves the log. An undo that failed half-way is noted, for the next to go on. */
export function noteFailure(db: Db, entry: JournalEntry): void {
  if (!entry.log || appliedBy(entry).length === 0) return
  if (entry.log.type === 'add') {
    if (isMoot(db, db.operations.get(entry.id))) db.operations.delete(entry.id)
    return
  }
  const unfinished = entry.effects.flatMap((it) =>
    it.type === 'commit' ? [] : it.type === 'worktree' ? { ...it, begun: undefined } : it,
  )
  db.operations.update(entry.log.operationId, { unfinished })
}

/** An undone merge or revert that is made anew is no longer offered to `redo`. */
function supersede(db: Db, { commitId, projectId, branchId }: OperationRecord): void {
  const subjectsOf = (id: string | null): string[] => {
    const commit = db.commits.find(id)
    if (commit?.kind === 'merge') return commit.merged.map((source) => source.branchId)
    return commit?.kind === 'revert' || commit?.kind === 'rewind' ? [`${commit.kind} ${commit.targetId}`] : []
  }
  const subjects = subjectsOf(commitId)
  if (subjects.length === 0) return
  for (const undone of db.operations.askedBy({ projectId, branchId, workspaceId: null }, 'redo'))
    if (subjectsOf(undone.commitId).some((it) => subjects.includes(it)))
      db.operations.update(undone.id, { undoOrder: null })
}

/** What undoing or redoing an operation without a commit would apply. */
export function effectsToMove({ effects, unfinished }: OperationRecord): readonly PlainEffect[] {
  return unfinished ?? inverseOf(effects)
}

export function isMoot(db: Db, operation: OperationRecord): boolean {
  return effectsToMove(operation).every((effect) => typeOf(effect).isMoot(db, effect))
}

/** An operation as it stands now. Whether it is undone follows from the graph, or from the worktrees. */
export function toOperation(db: Db, operation: OperationRecord, viewOf = viewsOf(db)): Operation {
  const shown = omit(operation, ['effects', 'unfinished', 'undoneWithoutCommit', 'passed', 'undoOrder'])
  const commit = db.commits.find(operation.commitId)
  if (!commit)
    return { ...shown, setAside: false, undone: operation.undoneWithoutCommit === true || isMoot(db, operation) }
  const view = viewOf(operation.branchId ?? commit.branchId)
  const setAside = !view.holds(commit)
  return { ...shown, setAside, undone: (setAside ? viewOf(commit.branchId) : view).isReverted(operation.id) }
}
