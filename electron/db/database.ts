import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { AgentSessions } from './agent-sessions.ts'
import { Branches } from './branches.ts'
import { CheckRows } from './checks.ts'
import { Commits } from './commits.ts'
import type { CopyRecord, LockNotes } from './dependencies.ts'
import { Drafts } from './drafts.ts'
import { FileWrites } from './file-writes.ts'
import { GitRecords } from './git-changes.ts'
import { Manifests } from './manifests.ts'
import { Messages } from './messages.ts'
import { Notices } from './notices.ts'
import { UndoLog, type JournalEntry } from './operations.ts'
import { ProcessGroups } from './process-groups.ts'
import { Projects } from './projects.ts'
import { Saves } from './saves.ts'
import { Search } from './search.ts'
import { SeenFiles } from './seen-files.ts'
import { Sessions } from './sessions.ts'
import { Sql } from './sql.ts'
import { Table } from './table.ts'
import { TrustedTexts } from './trusted-texts.ts'
import { VersionRows } from './versions.ts'
import { WorkspaceRows } from './workspaces.ts'

/** The tables and their queries. Nothing outside `db/` can run SQL. */
export type Db = Pick<Sql, 'transaction' | 'unsynced' | 'touch' | 'faults' | 'close' | 'onChanges'> &
  ReturnType<typeof tablesOf>

function tablesOf(sql: Sql) {
  return {
    projects: new Projects(sql),
    trustedTexts: new TrustedTexts(sql),
    workspaces: new WorkspaceRows(sql),
    saves: new Saves(sql, 'saves', 'saved worktree'),
    copies: new Table<CopyRecord>(sql, 'dependency_copies', 'copy of dependencies'),
    lockNotes: new Table<LockNotes>(sql, 'lock_notes', 'note on lock files'),
    sessions: new Sessions(sql, 'sessions', 'session'),
    agentSessions: new AgentSessions(sql),
    branches: new Branches(sql, 'branches', 'branch'),
    commits: new Commits(sql, 'commits', 'context commit'),
    messages: new Messages(sql),
    manifests: new Manifests(sql),
    fileWrites: new FileWrites(sql),
    git: new GitRecords(sql),
    versions: new VersionRows(sql),
    checks: new CheckRows(sql, 'checks', 'check'),
    operations: new UndoLog(sql, 'operations', 'operation'),
    journal: new Table<JournalEntry>(sql, 'journal', 'journal entry'),
    notices: new Notices(sql, 'notices', 'notice'),
    drafts: new Drafts(sql, 'unsent_messages', 'message'),
    reviewDrafts: new Table<ReviewDraft>(sql, 'review_drafts', 'draft'),
    search: new Search(sql),
    seenFiles: new SeenFiles(sql),
    groups: new ProcessGroups(sql),
  }
}

/** Opens and migrates the database, or answers null when another host owns it. */
export function openDb(path: string): Db | null {
  const sql = Sql.open(path)
  return sql && Object.assign(sql, tablesOf(sql))
}
