import { noUsage } from '../../shared/usage.ts'
import type { Branch } from '../../shared/sessions.ts'
import { newId } from '../system/ids.ts'
import type { Db } from './database.ts'
import { documentTable, type Table } from './documents.ts'

export interface BranchRecord extends Omit<Branch, 'revertedIds'> {
  /** The head of its file ancestry, and the version that it started with. */
  readonly versionId: string | null
  readonly startVersionId: string | null
  /** How many sub-agents deep it is. */
  readonly depth: number
  /** The Agent Client Protocol session that it goes on with, and the last commit which that session saw. */
  readonly acp: { readonly agent: string; readonly sessionId: string; readonly commitId: string } | null
  readonly mergedInto: string | null
}

export const branches: Table<BranchRecord> = documentTable('branches', 'branch')

export function newBranch(
  fields: Pick<BranchRecord, 'sessionId' | 'name' | 'label' | 'kind'> & Partial<BranchRecord>,
): BranchRecord {
  return {
    id: newId(),
    parentBranchId: null,
    baseId: null,
    headId: null,
    workspaceId: null,
    status: 'idle',
    statusText: null,
    model: null,
    agent: null,
    approve: null,
    mode: null,
    modes: [],
    groupId: null,
    task: '',
    summary: '',
    files: [],
    usage: noUsage,
    context: null,
    queue: [],
    createdAt: Date.now(),
    versionId: null,
    startVersionId: null,
    depth: 0,
    acp: null,
    mergedInto: null,
    ...fields,
  }
}

export function branchesOf(db: Db, sessionId: string): BranchRecord[] {
  return branches.where(db, 'session_id = ? ORDER BY rowid', sessionId)
}

export function branchesIn(db: Db, workspaceId: string): BranchRecord[] {
  return branches.where(db, 'workspace_id = ?', workspaceId)
}

export function branchesWithWorktrees(db: Db): BranchRecord[] {
  const present = "SELECT id FROM workspaces WHERE status != 'removed'"
  return branches.where(db, `data ->> 'kind' IN ('sub-agent', 'fork') AND workspace_id IN (${present})`)
}
