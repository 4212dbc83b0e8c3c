import { PleachError } from '../../shared/errors.ts'
import { noUsage } from '../../shared/usage.ts'
import type { Commit } from '../../shared/sessions.ts'
import { newId } from '../system/ids.ts'
import type { BranchRecord } from './branches.ts'
import type { Db } from './database.ts'
import { documentTable, type Table } from './documents.ts'

export interface Mark {
  readonly reverted: boolean
  /** The commit that last reverted or restored this one alone. Taking that one back flips this one again. */
  readonly latestFlipId: string | null
}

/** A commit marking another as reverted, or as in force again. */
export interface Flip {
  readonly id: string
  readonly before: Mark
  readonly after: Mark
}

export interface CommitRecord
  extends Mark, Omit<Commit, 'reverted' | 'sequence' | 'branch' | 'fileCount' | 'parts' | 'images'> {
  readonly workspaceId: string | null
  /** A sub-agent's first commit: the model sees nothing before it. */
  readonly startsConversation: boolean
  /** What the model is told in place of a prompt. */
  readonly narration: string
  readonly flips: readonly Flip[]
  /** Whether it left the branch's line, as a rewind does, in the conversation and in the file ancestry. */
  readonly jumps: { readonly conversation: boolean; readonly files: boolean }
  /** Where the branch stood before it. */
  readonly previousHeadId: string | null
  readonly previousVersionId: string | null
  /** For a merge that brought only one of the two. */
  readonly only: 'files' | 'context' | null
  /** The pinned turns that a compaction kept. */
  readonly keptIds: readonly string[]
  readonly instructionsHash: string | null
  readonly reportedTokens: number | null
}

export const commits: Table<CommitRecord> = documentTable('commits', 'context commit')

/** A commit that would follow the branch's head. */
export function newCommit(
  branch: BranchRecord,
  fields: Pick<CommitRecord, 'kind' | 'title'> & Partial<CommitRecord>,
): CommitRecord {
  return {
    id: newId(),
    sessionId: branch.sessionId,
    branchId: branch.id,
    workspaceId: branch.workspaceId,
    parentIds: branch.headId ? [branch.headId] : [],
    startsConversation: branch.kind === 'sub-agent' && branch.headId === branch.baseId,
    previousHeadId: branch.headId,
    previousVersionId: branch.versionId,
    status: 'done',
    agent: null,
    reverted: false,
    createdAt: Date.now(),
    prompt: '',
    text: '',
    error: null,
    files: [],
    uncovered: [],
    usage: noUsage,
    model: null,
    targetId: null,
    merged: [],
    pinned: false,
    expired: false,
    previewRevert: false,
    narration: '',
    flips: [],
    latestFlipId: null,
    jumps: { conversation: false, files: false },
    only: null,
    keptIds: [],
    instructionsHash: null,
    reportedTokens: null,
    ...fields,
  }
}

/** The commit whose id is `id`, or starts with it. */
export function resolveCommit(db: Db, id: string): CommitRecord {
  const found = id ? commits.where(db, "id >= ? AND id < ? || 'g' LIMIT 2", id, id) : []
  const matches = found.filter((commit) => commit.id.startsWith(id))
  if (matches.length > 1)
    throw new PleachError('InvalidInputError', `Several commits start with "${id}". Give more of the id.`)
  if (!matches[0])
    throw new PleachError('NotFoundError', `There is no context commit "${id}". \`pleach log\` lists them.`)
  return matches[0]
}

export function sequenceOf(db: Db, id: string): number {
  return db.get<{ sequence: number }>('SELECT sequence FROM commits WHERE id = ?', id)?.sequence ?? 0
}

export function commitsOf(db: Db, sessionId: string): (CommitRecord & { readonly sequence: number })[] {
  return db
    .all<{ sequence: number; data: string }>(
      'SELECT sequence, data FROM commits WHERE session_id = ? ORDER BY sequence',
      sessionId,
    )
    .map((row) => ({ ...(JSON.parse(row.data) as CommitRecord), sequence: row.sequence }))
}

/** `id` and its first parents, newest first, read as far as the caller goes. */
export function* lineFrom(db: Db, id: string | null): Generator<CommitRecord> {
  for (let next = id ?? undefined; next;) {
    const commit = commits.get(db, next)
    yield commit
    next = commit.parentIds[0]
  }
}

/** The part of that line which is one conversation. */
export function* conversationFrom(db: Db, id: string | null): Generator<CommitRecord> {
  for (const commit of lineFrom(db, id)) {
    yield commit
    if (commit.startsConversation) return
  }
}

/** A branch's conversation, newest first. A sub-agent has none before its first commit. */
export function conversationOf(db: Db, branch: BranchRecord): Generator<CommitRecord> {
  return conversationFrom(db, branch.kind === 'sub-agent' && branch.headId === branch.baseId ? null : branch.headId)
}
