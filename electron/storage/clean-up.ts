import { existsSync } from 'node:fs'
import { PleachError } from '../../shared/errors.ts'
import { gigabyte } from '../../shared/settings.ts'
import { commits, type CommitRecord } from '../db/commits.ts'
import { operations } from '../operations/undo-log.ts'
import { forgetSaved } from '../workspaces/save/saved.ts'
import { spareBytes } from '../workspaces/create/spares.ts'
import { emptyOldTrash, trashBytes } from '../workspaces/save/trash.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { announceCommit } from '../sessions/views.ts'

const dayMs = 24 * 60 * 60 * 1000
const idleMs = 5 * 60 * 1000

interface Cleaned {
  readonly expired: number
  readonly freedBytes: number
}

/** Closed ones too, and those whose last session has been deleted. */
export function projectsWithBackups(ctx: SessionsContext): { projectId: string; name: string }[] {
  return ctx.db
    .all<{ projectId: string; name: string }>('SELECT id AS projectId, name FROM projects ORDER BY rowid')
    .filter(({ projectId }) => existsSync(ctx.home.store(projectId)))
}

export async function storageUsage(
  ctx: SessionsContext,
): Promise<{ projects: { projectId: string; name: string; bytes: number }[]; trashBytes: number; spareBytes: number }> {
  const projects = []
  for (const project of projectsWithBackups(ctx)) {
    projects.push({ ...project, bytes: await (await ctx.snapshots.store(project.projectId)).bytes() })
  }
  return { projects, trashBytes: await trashBytes(ctx), spareBytes: await spareBytes(ctx) }
}

/** Cleans once the host has been running a while, and then daily. A running turn puts it off. */
export function scheduleCleanUp(ctx: SessionsContext, delayMs = idleMs): void {
  const timer = setTimeout(() => {
    const isBusy = ctx.live.runningTurns > 0
    const unlessLeaving = (error: unknown): void => {
      if (!ctx.live.shutdown.signal.aborted) throw error
    }
    if (!isBusy) ctx.background('Cleaning up old backups', cleanUp(ctx).catch(unlessLeaving))
    ctx.live.shutdown.signal.removeEventListener('abort', cancel)
    scheduleCleanUp(ctx, isBusy ? idleMs : dayMs)
  }, delayMs).unref()
  const cancel = (): void => clearTimeout(timer)
  ctx.live.shutdown.signal.addEventListener('abort', cancel)
}

/** Empties old trash, then cleans each project's store. What is done when it is cancelled stays done. */
export async function cleanUp(ctx: SessionsContext, cancel?: AbortSignal): Promise<Cleaned> {
  const signal = AbortSignal.any([ctx.live.shutdown.signal, ...(cancel ? [cancel] : [])])
  const projects = projectsWithBackups(ctx)
  const report = (text: string, done: number): void =>
    ctx.events.emit('storage.progress', null, { text, done, total: projects.length + 1 })
  try {
    report('Emptying old trash', 0)
    let freedBytes = await emptyOldTrash(ctx, signal)
    let expired = 0
    for (const [index, { projectId, name }] of projects.entries()) {
      report(`Packing the backups of ${name}`, index + 1)
      const cleaned = await cleanStore(ctx, projectId, signal).finally(() =>
        ctx.events.emit('operations.changed', projectId, {}),
      )
      freedBytes += cleaned.freedBytes
      expired += cleaned.expired
    }
    return { expired, freedBytes }
  } catch (cause) {
    if (!signal.aborted) throw cause
    throw new PleachError('CancelledError', 'The clean-up was cancelled. The next one does the rest.', { cause })
  }
}

/** Expires backups by age, and then the oldest quarter at a time while the store is over its limit. */
async function cleanStore(ctx: SessionsContext, projectId: string, signal: AbortSignal): Promise<Cleaned> {
  signal.throwIfAborted()
  const { keepDays, storeGigabytes } = ctx.settings().limits
  const cutoff = Date.now() - keepDays * dayMs
  const store = await ctx.snapshots.store(projectId)
  const before = await store.bytes()
  const clause = "project_id = ? AND commit_id IS NULL AND NOT data ->> 'expired' AND data ->> 'createdAt' < ?"
  for (const { id } of operations.where(ctx.db, clause, projectId, cutoff)) await expireOperation(ctx, id)

  let expired = 0
  let due = expirable(ctx, projectId).filter((commit) => commit.createdAt < cutoff)
  do {
    signal.throwIfAborted()
    // The mark comes first: a kill then leaves spare bytes for the next clean-up, never a Revert without them.
    ctx.db.transaction(() => due.map(({ id }) => commits.update(ctx.db, id, { expired: true })))
    for (const { id } of due) announceCommit(ctx, id)
    for (const { id } of due) await expireOperation(ctx, id)
    await store.drop(expiredIds(ctx, projectId))
    await store.collectGarbage(signal)
    expired += due.length
    const left = (await store.bytes()) > storeGigabytes * gigabyte ? expirable(ctx, projectId) : []
    due = left.slice(0, Math.ceil(left.length / 4))
  } while (due.length > 0)
  return { expired, freedBytes: Math.max(0, before - (await store.bytes())) }
}

async function expireOperation(ctx: SessionsContext, id: string): Promise<void> {
  if (!operations.find(ctx.db, id)) return
  const { saved } = operations.update(ctx.db, id, { expired: true })
  for (const worktree of saved) await forgetSaved(ctx, worktree)
}

function expiredIds(ctx: SessionsContext, projectId: string): string[] {
  const query = `SELECT id FROM commits
    WHERE session_id IN (SELECT id FROM sessions WHERE project_id = ?) AND data ->> 'expired'`
  return ctx.db.all<{ id: string }>(query, projectId).map(({ id }) => id)
}

/** Oldest first. Never a session's start, the files that a branch stands on, or a fork, where a merge finds its base. */
function expirable(ctx: SessionsContext, projectId: string): CommitRecord[] {
  return commits.where(
    ctx.db,
    `session_id IN (SELECT id FROM sessions WHERE project_id = ?)
     AND status != 'running' AND data ->> 'kind' != 'root' AND NOT data ->> 'expired'
     AND id NOT IN (SELECT value FROM branches, json_each(json_array(data ->> 'headId', data ->> 'versionId', data ->> 'startVersionId')) WHERE value NOT NULL)
     AND id NOT IN (SELECT value FROM versions, json_each(parents) GROUP BY value HAVING count(*) > 1)
     ORDER BY sequence`,
    projectId,
  )
}
