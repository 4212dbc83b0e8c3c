import { PleachError } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { owningBranch, View } from '../graph/marks.ts'
import type { Scene } from './proposal.ts'

type Asked = { readonly branchId?: string; readonly askedFrom?: string }

/** The branch of the asking workspace, if it has the commit: as its own, as a fork inherits one, or by a merge. */
export function inheritingBranch(db: Db, commit: CommitRecord, askedFrom = ''): BranchRecord | undefined {
  return db.branches
    .inWorkspace(askedFrom)
    .find(({ sessionId, headId }) => sessionId === commit.sessionId && new View(db, headId).holds(commit))
}

/** The branch that a request about a commit changes. Only a request that names none falls back on where the commit is. */
export function targetOf(db: Db, commit: CommitRecord, { branchId, askedFrom }: Asked): BranchRecord {
  if (branchId) return db.branches.get(branchId)
  return inheritingBranch(db, commit, askedFrom) ?? owningBranch(db, commit.branchId)
}

export function requireHeld({ branch, view }: Pick<Scene, 'branch' | 'view'>, commit: CommitRecord): void {
  const refusal = `"${commit.title}" is not on ${branch.label}: it was set aside, or belongs to another branch.`
  if (!view.holds(commit)) throw new PleachError('RefusedError', `${refusal} Open the branch that has it.`)
}
