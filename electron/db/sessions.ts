import type { ApproveMode } from '../../shared/settings.ts'
import { Table } from './table.ts'

export interface SessionRecord {
  readonly id: string
  readonly projectId: string
  readonly workspaceId: string
  readonly mainBranchId: string
  readonly subfolder: string
  readonly title: string
  /** False until the first prompt or the user names it. */
  readonly titled: boolean
  readonly pinned: boolean
  readonly archived: boolean
  readonly updatedAt: number
  /** The hosts that the user has allowed for all its branches. */
  readonly hosts?: readonly string[]
  /** The models of unknown price that the user has allowed in spite of the spending cap. */
  readonly unpriced?: readonly string[]
  /** The settings for new sessions, each as it was when this one first relied on it. */
  readonly defaults?: { readonly approve: ApproveMode; readonly agent?: string; readonly model?: string }
  /** Another agent's conversation that it began with, and when that had last changed. */
  readonly continues?: { readonly id: string; readonly updatedAt: number | null }
}

export class Sessions extends Table<SessionRecord> {
  projectIdOf(owner: { readonly sessionId: string }): string {
    return this.get(owner.sessionId).projectId
  }

  /** Those that began with another agent's conversation, the one that began last first. */
  continuing(conversationId: string): SessionRecord[] {
    return this.where("data ->> '$.continues.id' = ? ORDER BY rowid DESC", conversationId)
  }

  /** Those of the open projects, latest first. */
  list(): SessionRecord[] {
    return this.where("project_id IN (SELECT id FROM projects WHERE open) ORDER BY data ->> 'updatedAt' DESC")
  }
}
