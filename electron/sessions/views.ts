import type { Branch, Commit, InboxItem, Node, Session } from '../../shared/sessions.ts'
import { branches, type BranchRecord } from '../db/branches.ts'
import { commits, sequenceOf, type CommitRecord } from '../db/commits.ts'
import { imagesOf, partsOf } from '../db/messages.ts'
import { notices, sessions, type SessionRecord } from '../db/sessions.ts'
import { getWorkspace } from '../db/workspaces.ts'
import type { SessionsContext } from './context.ts'

export function toSession(ctx: SessionsContext, session: SessionRecord): Session {
  const { subfolder: _subfolder, titled: _titled, ...shown } = session
  const needsYou =
    ctx.live.approvals.values().some(({ approval }) => approval.sessionId === session.id) ||
    notices.where(ctx.db, "data ->> 'sessionId' = ? AND data ->> 'kind' = 'failed'", session.id).length > 0
  const running = ctx.live.turns
    .values()
    .some(({ input }) => branches.find(ctx.db, input.branchId)?.sessionId === session.id)
  return { ...shown, activity: needsYou ? 'needs-you' : running ? 'running' : 'idle' }
}

export function toBranch(ctx: SessionsContext, branch: BranchRecord): Branch {
  const { versionId: _version, startVersionId: _start, depth: _depth, acp: _acp, ...shown } = branch
  const gone = branch.workspaceId && getWorkspace(ctx.db, branch.workspaceId).status === 'removed'
  const revertedIds = commits
    .where(ctx.db, "session_id = ? AND data ->> 'reverted'", branch.sessionId)
    .map(({ id }) => id)
  return { ...shown, revertedIds, workspaceId: gone ? null : branch.workspaceId }
}

export function toNode(commit: CommitRecord, sequence: number, branch: string): Node {
  const { id, sessionId, branchId, kind, parentIds, status, title, agent, reverted, createdAt } = commit
  return {
    id,
    sequence,
    sessionId,
    branchId,
    branch,
    kind,
    parentIds,
    status,
    title,
    agent,
    reverted,
    createdAt,
    fileCount: commit.files.length,
  }
}

export function toCommit(ctx: SessionsContext, commit: CommitRecord): Commit {
  const { prompt, text, error, files, uncovered, usage, model, targetId, merged, pinned, expired, previewRevert } =
    commit
  return {
    ...toNode(commit, sequenceOf(ctx.db, commit.id), branches.get(ctx.db, commit.branchId).name),
    prompt,
    text,
    error,
    files,
    uncovered,
    usage,
    model,
    targetId,
    merged,
    pinned,
    expired,
    previewRevert,
    parts: [...(ctx.live.parts.get(commit.id) ?? partsOf(ctx.db, commit.id))],
    images: imagesOf(ctx.db, commit.id),
  }
}

export function inboxOf(ctx: SessionsContext): InboxItem[] {
  const asking = [...ctx.live.approvals.values()].map(({ approval, createdAt }) => {
    const { id, sessionId, branchId, title } = approval
    return { id, kind: 'approval' as const, sessionId, branchId, text: title, approval, createdAt }
  })
  const ended = notices
    .where(ctx.db, "true ORDER BY data ->> 'createdAt' DESC")
    .map((notice) => ({ ...notice, branchId: notice.id, approval: null }))
  return [...asking, ...ended].map((item) => {
    const { projectId, title, mainBranchId } = sessions.get(ctx.db, item.sessionId)
    const branchLabel = item.branchId === mainBranchId ? undefined : branches.find(ctx.db, item.branchId)?.label
    return { ...item, projectId, sessionTitle: title, branchLabel }
  })
}

export function projectIdOf(ctx: SessionsContext, owner: { readonly sessionId: string }): string {
  return sessions.get(ctx.db, owner.sessionId).projectId
}

export function announceSession(ctx: SessionsContext, sessionId: string): Session {
  const session = toSession(ctx, sessions.get(ctx.db, sessionId))
  ctx.events.emit('session.changed', session.projectId, { session })
  return session
}

/** Changes a branch, if a patch is given, and tells the clients. */
export function announceBranch(ctx: SessionsContext, branchId: string, patch?: Partial<BranchRecord>): Branch {
  const branch = toBranch(ctx, patch ? branches.update(ctx.db, branchId, patch) : branches.get(ctx.db, branchId))
  ctx.events.emit('branch.changed', projectIdOf(ctx, branch), { branch })
  return branch
}

export function announceCommit(ctx: SessionsContext, commitId: string): void {
  const commit = toCommit(ctx, commits.get(ctx.db, commitId))
  ctx.events.emit('commit.changed', projectIdOf(ctx, commit), { commit })
}

export function announceInbox(ctx: SessionsContext, sessionIds: readonly string[]): void {
  ctx.events.emit('inbox.changed', null, { items: inboxOf(ctx) })
  for (const sessionId of new Set(sessionIds)) announceSession(ctx, sessionId)
}
