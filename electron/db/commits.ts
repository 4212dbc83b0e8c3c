import type { FileChange, Uncovered } from '../../shared/files.ts'
import type { Usage } from '../../shared/messages.ts'
import { noUsage } from '../../shared/usage.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'
import type { BranchRecord } from './branches.ts'
import { ofProject, Table } from './table.ts'
import { lateSuffix } from './versions.ts'

/** How a commit stands on one branch. */
export interface Mark {
  readonly reverted: boolean
  /** The commit that last reverted or restored this one alone. Taking that one back changes the mark again. */
  readonly byId: string | null
}
export type Marks = Readonly<Record<string, Mark>>

/** Whether a commit left the branch's line, as a rewind does, in the conversation and in the file ancestry. */
export interface Jumps {
  readonly conversation: boolean
  readonly files: boolean
}

interface CommitBase {
  readonly id: string
  readonly sessionId: string
  /** A rewind moves it to the branch that it sets aside. */
  readonly branchId: string
  readonly workspaceId: string | null
  readonly parentIds: string[]
  /** Where the branch stood before it. */
  readonly previousHeadId: string | null
  readonly previousVersionId: string | null
  /** A sub-agent's first commit: the model sees nothing before it. */
  readonly startsConversation: boolean
  readonly status: 'running' | 'done' | 'failed' | 'interrupted'
  readonly title: string
  readonly text: string
  readonly error: string | null
  /** What the model is told in place of a prompt. */
  readonly narration: string
  /** The marks that it gives to other commits, for every line that it is on. */
  readonly marks: Marks
  readonly files: FileChange[]
  /** What it did to git's state, for people. */
  readonly git: string[]
  readonly uncovered: Uncovered[]
  readonly model: string | null
  readonly usage: Usage
  readonly pinned: boolean
  readonly expired: boolean
  readonly createdAt: number
}

interface KindFields {
  root: object
  turn: {
    readonly prompt: string
    /** What the model was given in its place, for a slash command. */
    readonly expansion?: string
    /** Its message was sent during the turn before, which gave way to it. */
    readonly steers?: boolean
    readonly agent: string
    /** What the model heard before the prompt. */
    readonly news: readonly string[]
    /** It may hold the user's edits without a list of them: a crash cut it short, or another agent made it in format 5. */
    readonly previewRevert: boolean
    /** Its agent ran in the mode `all` throughout. */
    readonly allowedAll?: boolean
    /** Another agent took it outside Pleach, so it has no backups. Its version has the files of the session's start. */
    readonly imported?: boolean
    readonly instructionsHash: string | null
    readonly reportedTokens: number | null
  }
  revert: { readonly targetId: string; readonly jumps: Jumps }
  rewind: { readonly targetId: string; readonly jumps: Jumps; readonly prompt: string }
  merge: {
    readonly merged: { branchId: string; label: string; context: string }[]
    readonly only: 'files' | 'context' | null
  }
  /** `keptIds` are the pinned turns that pass through it. */
  compaction: { readonly keptIds: readonly string[] }
}

export type CommitOf<Kind extends keyof KindFields> = CommitBase & { readonly kind: Kind } & KindFields[Kind]
export type CommitRecord = { [Kind in keyof KindFields]: CommitOf<Kind> }[keyof KindFields]

/** A commit that would follow the branch's head. */
export function newCommit<Kind extends keyof KindFields>(
  branch: BranchRecord,
  fields: { readonly kind: Kind; readonly title: string } & KindFields[Kind] & Partial<CommitBase>,
): CommitOf<Kind> {
  const base: Omit<CommitBase, 'title'> = {
    id: newId(),
    sessionId: branch.sessionId,
    branchId: branch.id,
    workspaceId: branch.workspaceId,
    parentIds: present(branch.headId),
    previousHeadId: branch.headId,
    previousVersionId: branch.versionId,
    startsConversation: branch.kind === 'sub-agent' && branch.headId === branch.baseId,
    status: 'done',
    text: '',
    error: null,
    narration: '',
    marks: {},
    files: [],
    git: [],
    uncovered: [],
    model: null,
    usage: noUsage,
    pinned: false,
    expired: false,
    createdAt: Date.now(),
  }
  return { ...base, ...fields } as CommitOf<Kind>
}

export function isImported(commit: CommitRecord): boolean {
  return commit.kind === 'turn' && commit.imported === true
}

export function jumpsOf(commit: CommitRecord): Jumps {
  return commit.kind === 'revert' || commit.kind === 'rewind' ? commit.jumps : { conversation: false, files: false }
}

export class Commits extends Table<CommitRecord> {
  sequenceOf(id: string): number {
    return this.sql.get<{ sequence: number }>('SELECT sequence FROM commits WHERE id = ?', id)?.sequence ?? 0
  }

  of(sessionId: string): CommitRecord[] {
    return this.where('session_id = ? ORDER BY sequence', sessionId)
  }

  running(): CommitRecord[] {
    return this.where("status = 'running'")
  }

  /** On any branch, and even if it was restored since. */
  wasEverReverted({ id, sessionId }: CommitRecord): boolean {
    const query = `SELECT 1 FROM commits INDEXED BY marking_commits
      WHERE session_id = ? AND data -> 'marks' != '{}' AND data -> 'marks' -> ? ->> 'reverted'`
    return this.sql.get(query, sessionId, `$."${id}"`) !== undefined
  }

  /** The turns in which an agent that was not allowed everything has written, or still may. */
  byConfinedAgents(projectId: string): Pick<CommitRecord, 'id' | 'sessionId' | 'workspaceId' | 'createdAt'>[] {
    const query = `SELECT id, session_id AS sessionId, data ->> 'workspaceId' AS workspaceId, data ->> 'createdAt' AS createdAt
      FROM commits WHERE ${ofProject} AND data ->> 'agent' != 'command' AND data ->> 'allowedAll' IS NOT 1
      AND (status = 'running' OR json_array_length(data, '$.files') + json_array_length(data, '$.uncovered') > 0)`
    return this.sql.all(query, projectId)
  }

  madeIn(workspaceId: string, from: number, until: number): CommitRecord[] {
    const clause = "data ->> 'workspaceId' = ? AND data ->> 'createdAt' BETWEEN ? AND ? ORDER BY sequence"
    return this.where(clause, workspaceId, from, until)
  }

  withBackups(sessionId: string): Set<string> {
    const query = "SELECT id FROM commits WHERE session_id = ? AND NOT data ->> 'expired'"
    return new Set(this.sql.all<{ id: string }>(query, sessionId).map(({ id }) => id))
  }

  expiredIds(projectId: string): string[] {
    const query = `SELECT id FROM commits WHERE ${ofProject} AND data ->> 'expired'`
    return this.sql.all<{ id: string }>(query, projectId).map(({ id }) => id)
  }

  /** Oldest first. Never a session's start, the files that a branch stands on, or a fork, where a merge finds its base. */
  expirable(projectId: string): CommitRecord[] {
    const clause = `${ofProject} AND status != 'running' AND data ->> 'kind' != 'root' AND NOT data ->> 'expired'
      AND data ->> 'imported' IS NOT 1 AND id NOT IN (WITH needed AS (
          SELECT value FROM branches, json_each(json_array(data ->> 'headId', data ->> 'versionId', data ->> 'startVersionId')) WHERE value NOT NULL
          UNION SELECT value FROM versions, json_each(parents) GROUP BY value HAVING count(*) > 1)
        SELECT value FROM needed UNION SELECT parents ->> 0 FROM versions WHERE id IN needed AND id LIKE '%${lateSuffix}')`
    return this.where(`${clause} ORDER BY sequence`, projectId)
  }
}
