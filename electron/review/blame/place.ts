import type { BranchRecord } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { FileWrite } from '../../db/file-writes.ts'

/** A moment in a workspace. Every session that works there has a share in its files. */
export interface Place {
  readonly workspaceId: string | null
  /** A branch may have had another worktree before, and its first files come from its parent. */
  readonly branchId: string | null
  /** The last commit that counts. */
  readonly sequence: number
  /** The first write that does not count. */
  readonly order: number
  /** Git's HEAD at about that time, where it is known. */
  readonly head: string | null
}

export function headAt(db: Db, versionId: string | null): string | null {
  return db.versions.find(versionId)?.head ?? null
}

export function placeAfter(db: Db, { id, workspaceId, branchId }: CommitRecord, order = Infinity): Place {
  return { workspaceId, branchId, sequence: db.commits.sequenceOf(id), order, head: headAt(db, id) }
}

export function placeBefore(db: Db, { commitId, workspaceId, branchId, order }: FileWrite): Place {
  return { workspaceId, branchId, sequence: Infinity, order, head: headAt(db, commitId) }
}

export function placeOn({ id, workspaceId }: BranchRecord, head: string | null, order = Infinity): Place {
  return { workspaceId, branchId: id, sequence: Infinity, order, head }
}

export function isAt(place: Place, write: FileWrite): boolean {
  const isThere = write.workspaceId === place.workspaceId || write.branchId === place.branchId
  return isThere && write.order < place.order && write.sequence <= place.sequence
}

/** The place, then the one that its branch started from, and so on to the session's own workspace. */
export function* lineageOf(db: Db, place: Place): Generator<{ place: Place; child?: BranchRecord }> {
  yield { place }
  for (let child = db.branches.find(place.branchId); child?.baseId;) {
    const base = placeAfter(db, db.commits.get(child.baseId), place.order)
    yield { place: base, child }
    // A rewind may have moved the base to a branch that starts later than the base itself.
    const parent = db.branches.find(base.branchId)
    child = parent && db.commits.sequenceOf(parent.baseId ?? '') < base.sequence ? parent : undefined
  }
}
