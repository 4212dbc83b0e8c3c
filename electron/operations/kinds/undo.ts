import type { UndoInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import type { Db } from '../../db/database.ts'
import type { Asker, OperationRecord } from '../../db/operations.ts'
import { expired } from '../../graph/manifests.ts'
import { owningBranch, View, viewsOf } from '../../graph/marks.ts'
import { inverseOf } from '../effects/types.ts'
import { isMoot, moveInLog, toOperation } from '../log.ts'
import { inheritingBranch } from '../target.ts'
import type { KindNeeds } from './needs.ts'
import { proposeSetReverted } from './revert.ts'

type Verb = 'undo' | 'redo'

const noFiles = { files: [], git: [], conflicts: [], unsure: [], stops: [], skipped: [] }

/** Moves an operation through the undo log: the one that is named, or the next of the branch or workspace that asks. */
export function undoOrRedo(
  { db, operations }: KindNeeds,
  verb: Verb,
  input: UndoInput,
  signal?: AbortSignal,
): Promise<Outcome> {
  const named = input.id === undefined ? undefined : db.operations.resolve(input.id, 'pleach operations')
  const asker = askerOf(db, input, named)
  return operations.inTurn(asker, async () => {
    const operation = named ? asShown(db, db.operations.get(named.id)) : nextOf(db, asker, verb)
    const { id, title, projectId } = operation
    const done = verb === 'undo' ? 'Undid' : 'Redid'
    const nothing = { id: null, parentIds: [], plan: id, ...noFiles, projectId, operationId: id }
    const commit = db.commits.find(operation.commitId)
    if (!commit) {
      requireMovable(db, operation, verb)
      await operations.invert(operation, verb, input)
      if (input.dryRun) return { ...nothing, status: 'preview', text: `This would ${verb}: ${title}.` }
      return { ...nothing, id, status: 'applied', text: `${done}: ${title}.` }
    }

    const own = owningBranch(db, operation.branchId ?? commit.branchId)
    const branch = input.branchId
      ? db.branches.get(input.branchId)
      : ((named && inheritingBranch(db, commit, input.workspaceId)) ?? own)
    const isOwn = branch.id === own.id || branch.id === operation.branchId
    if (verb === 'redo' && isOwn && operation.passed) {
      if (!input.dryRun) db.transaction(() => moveInLog(db, id, verb, { passed: false }))
      return { ...nothing, status: input.dryRun ? 'preview' : 'applied', text: `"${title}" is still in force.` }
    }
    const { outcome } = await operations.change({
      branch: branch.id,
      options: input,
      signal,
      // On a branch that only inherited the commit, this is an operation of that branch's own.
      move: isOwn ? { type: verb, operationId: id } : undefined,
      propose: (scene) => proposeSetReverted(scene, id, verb === 'undo', done),
    })
    return { ...outcome, operationId: outcome.operationId && id }
  })
}

/** A removal reads as undone once its worktree is back in another way, and can then be redone. */
function asShown(db: Db, operation: OperationRecord): OperationRecord {
  const isOvertaken = !operation.commitId && !operation.undoneWithoutCommit && isMoot(db, operation)
  return isOvertaken ? { ...operation, effects: inverseOf(operation.effects), undoneWithoutCommit: true } : operation
}

function askerOf(db: Db, { branchId, workspaceId }: UndoInput, named?: OperationRecord): Asker {
  if (branchId) {
    const branch = db.branches.get(branchId)
    return { projectId: db.sessions.projectIdOf(branch), workspaceId: branch.workspaceId, branchId }
  }
  const id = workspaceId ?? named?.workspaceId
  if (!id) throw new PleachError('InvalidInputError', 'Give a workspaceId, a branchId or the id of an operation.')
  return { projectId: db.workspaces.get(id).projectId, workspaceId: id, branchId: null }
}

function nextOf(db: Db, asker: Asker, verb: Verb): OperationRecord {
  const viewOf = viewsOf(db)
  const isNext = (operation: OperationRecord): boolean => {
    if (!operation.commitId && isMoot(db, operation)) return false
    // A merged branch that asks is looked at itself, not through the branch that took its work.
    const { undone, setAside } = toOperation(db, operation, asker.branchId ? () => own : viewOf)
    return !setAside && (undone || operation.passed === true) === (verb === 'redo')
  }
  const own = new View(db, db.branches.find(asker.branchId)?.headId ?? null)
  const operation = db.operations.askedBy(asker, verb).find(isNext)
  if (operation) return operation
  const where = asker.branchId ? 'on this branch' : 'in this workspace'
  throw new PleachError('NothingToDoError', `There is nothing to ${verb} ${where}.`)
}

function requireMovable(db: Db, operation: OperationRecord, verb: Verb): void {
  const { title, undoneWithoutCommit = false } = operation
  if (undoneWithoutCommit === (verb === 'undo'))
    throw new PleachError('NothingToDoError', `"${title}" is ${verb === 'undo' ? 'already' : 'not'} undone.`)
  if (operation.expired) throw expired(`"${title}" has expired and cannot be ${verb}ne.`)
  if (isMoot(db, operation))
    throw new PleachError('NothingToDoError', `Cannot ${verb} "${title}": that has happened in another way since.`)
}
