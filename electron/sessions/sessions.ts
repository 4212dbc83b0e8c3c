import { PleachError } from '../../shared/errors.ts'
import type { Session } from '../../shared/sessions.ts'
import { branches, branchesOf, newBranch } from '../db/branches.ts'
import { commitsOf } from '../db/commits.ts'
import { listProjects } from '../db/projects.ts'
import { sessions, type SessionRecord } from '../db/sessions.ts'
import { versionsOf } from '../db/versions.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { operations } from '../operations/undo-log.ts'
import { newId } from '../system/ids.ts'
import { createWorktree } from '../workspaces/create/create.ts'
import { effectiveSettings } from '../workspaces/projects/settings.ts'
import type { SessionsContext } from './context.ts'
import { announceInbox, announceSession, toSession } from './views.ts'

export function listSessions(ctx: SessionsContext): Session[] {
  const open = new Set(listProjects(ctx.db).map(({ id }) => id))
  return sessions
    .where(ctx.db, "true ORDER BY data ->> 'updatedAt' DESC")
    .filter((session) => open.has(session.projectId))
    .map((session) => toSession(ctx, session))
}

export async function createSession(
  ctx: SessionsContext,
  input: { workspaceId: string; subfolder: string; inWorktree?: boolean },
): Promise<Session> {
  const asked = getWorkspace(ctx.db, input.workspaceId)
  if (asked.status === 'removed')
    throw new PleachError('RefusedError', `The worktree ${asked.name} was removed. Pick another workspace.`)
  const { projectId } = asked
  const inWorktree =
    input.inWorktree ?? (asked.kind === 'local' && (await effectiveSettings(ctx, projectId)).newSessionsInWorktree)
  return startSession(
    ctx,
    projectId,
    inWorktree ? (await createWorktree(ctx, { projectId })).id : asked.id,
    input.subfolder,
  )
}

export function startSession(ctx: SessionsContext, projectId: string, workspaceId: string, subfolder: string): Session {
  const id = newId()
  const main = newBranch({ sessionId: id, name: 'main', label: 'main', kind: 'main', workspaceId })
  ctx.db.transaction(() => {
    sessions.put(ctx.db, {
      id,
      projectId,
      workspaceId,
      subfolder,
      mainBranchId: main.id,
      title: 'New session',
      titled: false,
      pinned: false,
      archived: false,
      updatedAt: Date.now(),
    })
    branches.put(ctx.db, main)
  })
  return announceSession(ctx, id)
}

/** Marks a session as just used, and names it after its first prompt. */
export function touchSession(ctx: SessionsContext, session: SessionRecord, title: string): void {
  sessions.update(ctx.db, session.id, {
    updatedAt: Date.now(),
    archived: false,
    ...(!session.titled && { title, titled: true }),
  })
  announceSession(ctx, session.id)
}

export async function deleteSession(ctx: SessionsContext, sessionId: string): Promise<void> {
  const { projectId, title } = sessions.get(ctx.db, sessionId)
  const store = await ctx.snapshots.store(projectId)
  if (branchesOf(ctx.db, sessionId).some(({ id }) => ctx.live.turnsOf(id).length > 0)) {
    throw new PleachError('BusyError', `Cannot delete "${title}": an agent is running in it. Stop it first.`)
  }
  const kept = new Set([...commitsOf(ctx.db, sessionId).map(({ id }) => id), ...versionsOf(ctx.db, sessionId).keys()])
  ctx.db.transaction(() => {
    // The worktrees that its merges removed stay in the undo log, since they may hold the only copy of some work.
    for (const merge of operations.where(
      ctx.db,
      "data ->> 'sessionId' = ? AND json_array_length(data, '$.saved') > 0",
      sessionId,
    )) {
      operations.update(ctx.db, merge.id, {
        kind: 'worktree-remove',
        commitId: null,
        sessionId: null,
        title: `Removed the worktrees of "${title}"`,
      })
    }
    sessions.delete(ctx.db, sessionId)
  })
  ctx.live.clashes.delete(sessionId)
  ctx.events.emit('session.deleted', projectId, { sessionId })
  ctx.events.emit('operations.changed', projectId, {})
  announceInbox(ctx, [])
  await store.drop([...kept])
}
