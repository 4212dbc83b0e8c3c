import { omit, pick } from 'es-toolkit'
import { wishOf } from '../../shared/approval-words.ts'
import type { Approval, Branch, Commit, InboxItem, Node, Session } from '../../shared/sessions.ts'
import type { BranchRecord } from '../db/branches.ts'
import { isImported, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { SessionRecord } from '../db/sessions.ts'
import { View, viewsOf } from './marks.ts'

export function toSession(db: Db, session: SessionRecord): Session {
  const { id } = session
  const active = db.branches.active(id)
  const needsYou = active.some(({ status }) => status === 'waiting') || db.notices.hasFailure(id)
  const activity = needsYou ? 'needs-you' : active.length > 0 ? 'running' : 'idle'
  return { ...omit(session, ['subfolder', 'titled', 'hosts', 'unpriced', 'defaults', 'continues']), activity }
}

export function toBranch(db: Db, branch: BranchRecord): Branch {
  const { defaults } = db.sessions.get(branch.sessionId)
  const isGone = branch.workspaceId && db.workspaces.get(branch.workspaceId).status === 'removed'
  return {
    ...omit(branch, ['versionId', 'startVersionId', 'depth', 'acp', 'news', 'reports', 'reportsTo', 'role']),
    model: branch.model ?? defaults?.model ?? null,
    agent: branch.agent ?? defaults?.agent ?? null,
    approve: branch.approve ?? defaults?.approve ?? null,
    revertedIds: new View(db, branch.headId).revertedIds,
    workspaceId: isGone ? null : branch.workspaceId,
  }
}

/** `view` says whether it is reverted. */
export function toNode(db: Db, commit: CommitRecord, view: View): Node {
  return {
    ...pick(commit, ['id', 'sessionId', 'branchId', 'kind', 'parentIds', 'status', 'title', 'createdAt']),
    sequence: db.commits.sequenceOf(commit.id),
    branch: db.branches.get(commit.branchId).name,
    agent: commit.kind === 'turn' ? commit.agent : null,
    reverted: view.isReverted(commit.id),
    ...(isImported(commit) && { imported: true }),
    fileCount: commit.files.length,
  }
}

/** By default as the branch that has its work sees it. */
export function toCommit(db: Db, commit: CommitRecord, view = viewsOf(db)(commit.branchId)): Commit {
  return { ...toBareCommit(db, commit, view), ...messagesOf(db, commit.id) }
}

export function messagesOf(db: Db, commitId: string): Pick<Commit, 'parts' | 'images'> {
  return { parts: db.messages.partsOf(commitId), images: db.messages.imagesOf(commitId) }
}

/** Without its reply and images, which are nearly all of its size. */
export function toBareCommit(db: Db, commit: CommitRecord, view: View): Commit {
  return {
    ...toNode(db, commit, view),
    ...pick(commit, ['text', 'error', 'files', 'git', 'uncovered', 'usage', 'model', 'pinned', 'expired']),
    prompt: commit.kind === 'turn' || commit.kind === 'rewind' ? commit.prompt : '',
    ...(commit.kind === 'turn' && commit.steers && { steers: true }),
    ...(commit.kind === 'turn' && commit.expansion && { expansion: commit.expansion }),
    targetId: commit.kind === 'revert' || commit.kind === 'rewind' ? commit.targetId : null,
    merged: commit.kind === 'merge' ? commit.merged : [],
    previewRevert: commit.kind === 'turn' && commit.previewRevert,
    parts: [],
    images: [],
  }
}

/** Approvals first, then the notices of open projects, newest first. */
export function toInbox(db: Db, asking: readonly { approval: Approval; createdAt: number }[]): InboxItem[] {
  const approvals = asking.map(({ approval, createdAt }) => {
    const { id, sessionId, branchId, title } = approval
    const wish = wishOf(approval)
    const text = wish ? `The agent ${wish.wants}` : title
    return { id, kind: 'approval' as const, sessionId, branchId, text, approval, createdAt }
  })
  const ended = db.notices
    .all()
    .toSorted((a, b) => b.createdAt - a.createdAt)
    .map((notice) => ({ ...notice, branchId: notice.id, approval: null }))
  return [...approvals, ...ended].flatMap((item) => {
    const { projectId, title, mainBranchId } = db.sessions.get(item.sessionId)
    const branchLabel = item.branchId === mainBranchId ? undefined : db.branches.find(item.branchId)?.label
    return item.approval || db.projects.isOpen(projectId)
      ? { ...item, projectId, sessionTitle: title, branchLabel }
      : []
  })
}
