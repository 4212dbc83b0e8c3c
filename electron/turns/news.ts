import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import { conversationOf } from '../graph/lines.ts'

/** A branch's fields once its model has heard everything. */
export const noNews = { news: [], reports: [] } as const

/** False once a rewind has taken the turn out of the conversation. */
export function remembers(db: Db, branch: BranchRecord, commitId: string | null): boolean {
  return conversationOf(db, branch).some(({ id }) => id === commitId)
}

/** What the branch's model has yet to hear. It hears nothing of a task that it does not remember giving. */
export function newsOf(db: Db, branchId: string): string[] {
  const branch = db.branches.get(branchId)
  const reports = branch.reports?.filter(({ commitId }) => remembers(db, branch, commitId)) ?? []
  return [...branch.news, ...reports.map(({ text }) => text)]
}
