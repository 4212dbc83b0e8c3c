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
}

export class Sessions extends Table<SessionRecord> {
  projectIdOf(owner: { readonly sessionId: string }): string {
    return this.get(owner.sessionId).projectId
  }

  /** Those of the open projects, latest first. */
  list(): SessionRecord[] {
    return this.where("project_id IN (SELECT id FROM projects WHERE open) ORDER BY data ->> 'updatedAt' DESC")
  }
}
