import type { ApproveMode } from '../../shared/settings.ts'
import type { Db } from './database.ts'
import { Table } from './documents.ts'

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
  /** The settings for new sessions, each as it was when this one first relied on it. */
  readonly defaults?: { readonly approve: ApproveMode; readonly agent?: string; readonly model?: string }
}

export const sessions = new Table<SessionRecord>('sessions', 'session')

export function projectIdOf(db: Db, owner: { readonly sessionId: string }): string {
  return sessions.get(db, owner.sessionId).projectId
}

/** Those of the open projects, latest first. */
export function listSessions(db: Db): SessionRecord[] {
  return sessions.where(db, "project_id IN (SELECT id FROM projects WHERE open) ORDER BY data ->> 'updatedAt' DESC")
}

/** A branch's latest failure or finished work that the user has not seen. Its id is the branch's. */
export interface Notice {
  readonly id: string
  readonly kind: 'failed' | 'finished'
  readonly sessionId: string
  readonly text: string
  readonly createdAt: number
}

export const notices = new Table<Notice>('notices', 'notice')

const longestNotice = 300

type About = { readonly branchId: string; readonly sessionId: string }

export function addNotice(db: Db, { branchId: id, sessionId }: About, kind: Notice['kind'], text: string): void {
  notices.put(db, { id, kind, sessionId, text: text.slice(0, longestNotice), createdAt: Date.now() })
}

export function hasUnseenFailure(db: Db, sessionId: string): boolean {
  return notices.where(db, "data ->> 'sessionId' = ? AND data ->> 'kind' = 'failed'", sessionId).length > 0
}
