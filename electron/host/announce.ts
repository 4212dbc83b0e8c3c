import { isDeepStrictEqual } from 'node:util'
import { LRUCache } from 'lru-cache'
import type { Session } from '../../shared/sessions.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Change } from '../db/sql.ts'
import type { OperationRecord } from '../db/operations.ts'
import type { SessionRecord } from '../db/sessions.ts'
import { viewsOf } from '../graph/marks.ts'
import { toBareCommit, toBranch, toCommit, toInbox, toSession } from '../graph/views.ts'
import type { Events } from '../system/events.ts'
import { present } from '../system/present.ts'
import type { Approvals } from '../turns/approvals.ts'

/** Turns what each transaction changed into the events that clients hear, so that no code has to remember to. */
export function announceChanges(db: Db, events: Events, approvals: Approvals): void {
  const announcedSessions = new Map<string, Session>()
  /** The commits whose reply and images have been sent as they are now. */
  const sent = new LRUCache<string, true>({ max: 10_000 })

  db.onChanges = (changes) => {
    const of = (table: string): Change[] => changes.filter((change) => change.table === table)
    const sessionIds = new Set(of('sessions').map(({ id }) => id))
    const logs = new Set<string>()
    const viewOf = viewsOf(db)

    for (const { id } of of('projects')) {
      if (db.projects.isOpen(id)) events.emit('project.changed', id, { project: db.projects.get(id) })
      else events.emit('project.closed', id, { projectId: id })
    }
    for (const { id } of of('workspaces')) {
      if (db.workspaces.originOf(id)?.hidden) continue
      const workspace = db.workspaces.get(id)
      events.emit('workspace.changed', workspace.projectId, { workspace })
    }
    for (const { id } of of('parts')) sent.delete(id)
    // A client must know of a commit before a branch's head names it.
    for (const commit of of('commits').flatMap(({ id }) => db.commits.find(id) ?? [])) {
      const projectId = db.sessions.projectIdOf(commit)
      const view = viewOf(commit.branchId)
      const news = sent.has(commit.id)
        ? { commit: toBareCommit(db, commit, view), bare: true }
        : { commit: toCommit(db, commit, view) }
      sent.set(commit.id, true)
      events.emit('commit.changed', projectId, news)
      if (commit.status !== 'running') logs.add(projectId)
    }
    for (const { id, deleted } of of('branches')) {
      const branch = (deleted as BranchRecord | undefined) ?? db.branches.get(id)
      const { sessionId } = branch
      if (deleted) events.emit('branch.deleted', db.sessions.projectIdOf(branch), { sessionId, branchId: id })
      else events.emit('branch.changed', db.sessions.projectIdOf(branch), { branch: toBranch(db, branch) })
      sessionIds.add(sessionId)
    }
    for (const { id } of of('notices'))
      for (const branch of present(db.branches.find(id))) sessionIds.add(branch.sessionId)

    for (const record of [...sessionIds].flatMap((id) => db.sessions.find(id) ?? [])) {
      const session = toSession(db, record)
      if (isDeepStrictEqual(session, announcedSessions.get(session.id))) continue
      announcedSessions.set(session.id, session)
      events.emit('session.changed', session.projectId, { session })
    }
    const gone = of('sessions').flatMap(({ deleted }) => (deleted as SessionRecord | undefined) ?? [])
    for (const { id, projectId } of gone) {
      announcedSessions.delete(id)
      events.emit('session.deleted', projectId, { sessionId: id })
      logs.add(projectId)
    }
    for (const { id, deleted } of of('operations'))
      for (const operation of present(db.operations.find(id) ?? (deleted as OperationRecord | undefined)))
        logs.add(operation.projectId)
    for (const projectId of logs) events.emit('operations.changed', projectId, {})
    if (of('notices').length + of('projects').length + gone.length > 0)
      events.emit('inbox.changed', null, { items: toInbox(db, approvals.pending) })
  }
}
