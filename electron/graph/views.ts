import { omit, pick } from 'es-toolkit'
import type { Approval, Branch, Commit, InboxItem, Node, Session } from '../../shared/sessions.ts'
import { activeBranches, branches, type BranchRecord } from '../db/branches.ts'
import { sequenceOf, type CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { imagesOf, partsOf } from '../db/messages.ts'
import { isProjectOpen } from '../db/projects.ts'
import { hasUnseenFailure, notices, sessions, type SessionRecord } from '../db/sessions.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { View, viewsOf } from './marks.ts'

export function toSession(db: Db, session: SessionRecord): Session {
  const { id } = session
  const active = activeBranches(db, id)
  const needsYou = active.some(({ status }) => status === 'waiting') || hasUnseenFailure(db, id)
  const activity = needsYou ? 'needs-you' : active.length > 0 ? 'running' : 'idle'
  return { ...omit(session, ['subfolder', 'titled', 'defaults']), activity }
}

export function toBranch(db: Db, branch: BranchRecord): Branch {
  const { defaults } = sessions.get(db, branch.sessionId)
  const isGone = branch.workspaceId && getWorkspace(db, branch.workspaceId).status === 'removed'
  return {
    ...omit(branch, ['versionId', 'startVersionId', 'depth', 'acp', 'news']),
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
    sequence: sequenceOf(db, commit.id),
    branch: branches.get(db, commit.branchId).name,
    agent: commit.kind === 'turn' ? commit.agent : null,
    reverted: view.isReverted(commit.id),
    fileCount: commit.files.length,
  }
}

/** By default as the branch that has its work sees it. */
export function toCommit(db: Db, commit: CommitRecord, view = viewsOf(db)(commit.branchId)): Commit {
  return {
    ...toNode(db, commit, view),
    ...pick(commit, ['text', 'error', 'files', 'uncovered', 'usage', 'model', 'pinned', 'expired']),
    prompt: commit.kind === 'turn' || commit.kind === 'rewind' ? commit.prompt : '',
    targetId: commit.kind === 'revert' || commit.kind === 'rewind' ? commit.targetId : null,
    merged: commit.kind === 'merge' ? commit.merged : [],
    previewRevert: commit.kind === 'turn' && commit.previewRevert,
    parts: partsOf(db, commit.id),
    images: imagesOf(db, commit.id),
  }
}

/** Approvals first, then the notices of open projects, newest first. */
export function toInbox(db: Db, asking: readonly { approval: Approval; createdAt: number }[]): InboxItem[] {
  const approvals = asking.map(({ approval, createdAt }) => {
    const { id, sessionId, branchId, title } = approval
    return { id, kind: 'approval' as const, sessionId, branchId, text: title, approval, createdAt }
  })
  const ended = notices
    .all(db)
    .toSorted((a, b) => b.createdAt - a.createdAt)
    .map((notice) => ({ ...notice, branchId: notice.id, approval: null }))
  return [...approvals, ...ended].flatMap((item) => {
    const { projectId, title, mainBranchId } = sessions.get(db, item.sessionId)
    const branchLabel = item.branchId === mainBranchId ? undefined : branches.find(db, item.branchId)?.label
    return item.approval || isProjectOpen(db, projectId) ? { ...item, projectId, sessionTitle: title, branchLabel } : []
  })
}
