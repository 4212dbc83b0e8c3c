import type { FileChange } from '../../shared/files.ts'
import type { Usage } from '../../shared/messages.ts'
import type { QueuedMessage } from '../../shared/sessions.ts'
import type { ApproveMode, Effort } from '../../shared/settings.ts'
import { noUsage } from '../../shared/usage.ts'
import { newId } from '../system/ids.ts'
import { ofProject, Table } from './table.ts'

/** A sub-agent's definition. */
export interface Role {
  readonly name: string
  readonly description: string
  readonly instructions: string
  /** As `provider/model`. */
  readonly model: string | null
  /** By Claude Code's names. Null allows all that `withheld` does not name. */
  readonly tools: readonly string[] | null
  readonly withheld: readonly string[]
}

/** A branch as it is stored. The contract's `Branch` explains the fields that the two share. */
export interface BranchRecord {
  readonly id: string
  readonly sessionId: string
  readonly name: string
  readonly label: string
  readonly kind: 'main' | 'sub-agent' | 'fork' | 'rewound'
  readonly parentBranchId: string | null
  readonly baseId: string | null
  readonly headId: string | null
  /** It stays when the worktree is removed, so that the same one can come back. */
  readonly workspaceId: string | null
  readonly status:
    | 'idle'
    | 'queued'
    | 'running'
    | 'waiting'
    | 'done'
    | 'failed'
    | 'interrupted'
    | 'merged'
    | 'discarded'
  readonly statusText: string | null
  readonly mergedInto: string | null
  readonly model: string | null
  readonly effort?: Effort | null
  readonly agent: string | null
  readonly approve: ApproveMode | null
  readonly planning?: boolean
  /** The definition that it was started with, as it was then. */
  readonly role?: Role
  readonly mode: string | null
  readonly modes: { id: string; name: string }[]
  readonly agentOptions?: Record<string, Record<string, string>>
  readonly groupId: string | null
  readonly task: string
  readonly summary: string
  readonly files: FileChange[]
  readonly usage: Usage
  readonly context: { tokens: number; window: number } | null
  readonly queue: QueuedMessage[]
  readonly createdAt: number
  /** The head of its file ancestry, and the version that it started with. */
  readonly versionId: string | null
  readonly startVersionId: string | null
  /** How many sub-agents deep it is. */
  readonly depth: number
  /** The Agent Client Protocol session that it goes on with, and the last commit which that session saw. */
  readonly acp: {
    readonly agent: string
    readonly sessionId: string
    readonly commitId: string
    /** What the agent last reported as that session's whole cost. */
    readonly dollars?: number
    /** News that it could not be given with a slash command. */
    readonly owed?: string
  } | null
  /** The branch whose model is owed its report. */
  readonly reportsTo?: string | null
  /** What has happened outside its commits, for the model to hear at its next step. */
  readonly news: readonly string[]
  /** Its sub-agents' news, each with the turn of its own that gave the task. */
  readonly reports?: readonly { readonly text: string; readonly commitId: string | null }[]
}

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
    mergedInto: null,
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
    news: [],
    ...fields,
  }
}

export class Branches extends Table<BranchRecord> {
  #select(clause: string, ...parameters: unknown[]): BranchRecord[] {
    return this.where(`${clause} ORDER BY rowid`, ...parameters)
  }

  of(sessionId: string): BranchRecord[] {
    return this.#select('session_id = ?', sessionId)
  }

  inWorkspace(workspaceId: string): BranchRecord[] {
    return this.#select('workspace_id = ?', workspaceId)
  }

  ofProject(projectId: string): BranchRecord[] {
    return this.#select(ofProject, projectId)
  }

  withWorktrees(): BranchRecord[] {
    const present = "SELECT id FROM workspaces WHERE status != 'removed'"
    return this.#select(`data ->> 'kind' IN ('sub-agent', 'fork') AND workspace_id IN (${present})`)
  }

  /** Those with a turn or a queue, of one session or of all. */
  active(sessionId?: string): BranchRecord[] {
    const active = "(data ->> 'status' IN ('queued', 'running', 'waiting') OR json_array_length(data, '$.queue') > 0)"
    return sessionId ? this.#select(`session_id = ? AND ${active}`, sessionId) : this.#select(active)
  }

  owingReports(): BranchRecord[] {
    return this.#select("data ->> 'reportsTo' NOT NULL")
  }

  addNews(branchId: string, text: string): void {
    this.update(branchId, { news: [...this.get(branchId).news, text] }, { quiet: true })
  }

  addReport(branchId: string, text: string, commitId: string | null): void {
    this.update(branchId, { reports: [...(this.get(branchId).reports ?? []), { text, commitId }] }, { quiet: true })
  }

  /** Deletes a branch with its commits. */
  deleteWithCommits(branchId: string): void {
    this.sql.transaction(() => {
      const { sessionId } = this.get(branchId)
      this.sql.run("DELETE FROM commits WHERE session_id = ? AND data ->> 'branchId' = ?", sessionId, branchId)
      this.delete(branchId)
    })
  }
}
