import { isDeepStrictEqual } from 'node:util'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Standing } from '../db/effects.ts'

export function standingOf({ status, mergedInto }: BranchRecord): Standing {
  if (status === 'merged' && mergedInto) return { mergedInto }
  return status === 'discarded' ? 'discarded' : 'open'
}

/** A branch that is open again gets the status in which its last turn ended. */
export function setStanding(db: Db, branchId: string, standing: Standing): void {
  const branch = db.branches.get(branchId)
  if (isDeepStrictEqual(standingOf(branch), standing)) return
  const last = db.commits.find(branch.headId)?.status ?? 'done'
  const open = branch.kind === 'sub-agent' && last !== 'running' ? last : 'idle'
  const status = standing === 'open' ? open : standing === 'discarded' ? standing : 'merged'
  const mergedInto = typeof standing === 'object' ? standing.mergedInto : null
  db.branches.update(branchId, { status, statusText: null, mergedInto })
}
