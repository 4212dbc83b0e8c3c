import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { gigabyte } from '../../shared/settings.ts'
import { commits } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import {
  allProjects,
  expirableCommits,
  expirableOperationIds,
  expiredCommitIds,
  neededSnapshots,
} from '../db/storage.ts'
import { listWorkspaces } from '../db/workspaces.ts'
import { operations } from '../operations/undo-log.ts'
import { forgetSaved } from '../workspaces/save/saved.ts'
import { spareBytes } from '../workspaces/create/spares.ts'
import { emptyOldTrash, trashBytes } from '../workspaces/save/trash.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { announceCommit } from '../sessions/views.ts'
import type { Home } from '../system/home.ts'
import { describeLosses, repairStore } from './repair.ts'
import { adjustReserve } from './reserve.ts'
import { type Ledger, shrinkStore, type StoreLimit } from './shrink.ts'

const dayMs = 24 * 60 * 60 * 1000
const idleMs = 5 * 60 * 1000

interface Cleaned {
  readonly expired: number
  readonly freedBytes: number
  /** What was repaired, and what could not be freed. */
  readonly notes: string[]
}

interface NamedProject {
  readonly projectId: string
  readonly name: string
}

/** Also those whose store has been deleted. */
export function projectsWithBackups(db: Db, home: Home): NamedProject[] {
  return allProjects(db).flatMap(({ projectId, name, hasSnapshots }) =>
    hasSnapshots || existsSync(home.store(projectId)) ? [{ projectId, name }] : [],
  )
}

export async function storageUsage(
  ctx: SessionsContext,
): Promise<{ projects: { projectId: string; name: string; bytes: number }[]; trashBytes: number; spareBytes: number }> {
  const projects = []
  for (const project of projectsWithBackups(ctx.db, ctx.home)) {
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

/**
 * Empties old trash, then repairs and shrinks each project's store. A step that fails stops no other, and what is done
 * when it is cancelled stays done.
 */
export async function cleanUp(ctx: SessionsContext, cancel?: AbortSignal): Promise<Cleaned> {
  const signal = AbortSignal.any([ctx.live.shutdown.signal, ...(cancel ? [cancel] : [])])
  const { keepDays, storeGigabytes } = ctx.settings().limits
  const limit = { madeSince: Date.now() - keepDays * dayMs, bytes: storeGigabytes * gigabyte }
  const steps: [text: string, run: () => Promise<Cleaned>][] = [
    ['Emptying old trash', async () => ({ expired: 0, freedBytes: await emptyOldTrash(ctx, signal), notes: [] })],
  ]
  for (const project of projectsWithBackups(ctx.db, ctx.home)) {
    const announce = (): void => ctx.events.emit('operations.changed', project.projectId, {})
    steps.push([
      `Packing the backups of ${project.name}`,
      () => cleanStore(ctx, project, limit, signal).finally(announce),
    ])
  }
  const total = { expired: 0, freedBytes: 0, notes: [] as string[] }
  const failures = []
  adjustReserve(ctx.home.root)
  for (const [done, [text, run]] of steps.entries()) {
    ctx.events.emit('storage.progress', null, { text, done, total: steps.length })
    try {
      const { expired, freedBytes, notes } = await run()
      total.expired += expired
      total.freedBytes += freedBytes
      total.notes.push(...notes)
      for (const message of notes) ctx.events.emit('problem', null, { message })
    } catch (cause) {
      if (signal.aborted) {
        throw new PleachError('CancelledError', 'The clean-up was cancelled. The next one does the rest.', { cause })
      }
      failures.push(`${text} failed: ${messageOf(cause)}`)
    }
  }
  adjustReserve(ctx.home.root)
  if (failures.length === 0) return total
  throw new PleachError('SnapshotError', [...failures, ...total.notes, 'The rest was cleaned up.'].join('\n'))
}

async function cleanStore(
  ctx: SessionsContext,
  project: NamedProject,
  limit: StoreLimit,
  signal: AbortSignal,
): Promise<Cleaned> {
  signal.throwIfAborted()
  const { projectId, name } = project
  const ledger = ledgerOf(ctx, projectId)
  const notes = []

  const ready = listWorkspaces(ctx.db, projectId).filter(({ status }) => status === 'ready')
  const directories = ready.map(({ directory }) => directory)
  const lost = await repairStore(ctx.snapshots, { projectId, directories, needed: ledger.needed() }, signal)
  if (lost !== null) notes.push(`The backups of ${name} were damaged, and are repaired. ${describeLosses(lost)}`)

  const store = await ctx.snapshots.store(projectId)
  const before = await store.bytes()
  for (const id of expirableOperationIds(ctx.db, projectId, limit.madeSince)) await expireOperation(ctx, id)
  const { expired, stuckBytes } = await shrinkStore(store, ledger, limit, signal)
  if (stuckBytes > 0) {
    const megabytes = (stuckBytes / 1e6).toFixed(1)
    notes.push(
      `The disk is too full to repack the backups of ${name}. Make some room, and ${megabytes} MB more can be freed.`,
    )
  }
  return { expired, freedBytes: Math.max(0, before - (await store.bytes())), notes }
}

function ledgerOf(ctx: SessionsContext, projectId: string): Ledger {
  return {
    needed: () => neededSnapshots(ctx.db, projectId),
    expirable: () => expirableCommits(ctx.db, projectId),
    expiredIds: () => expiredCommitIds(ctx.db, projectId),
    async expire(ids) {
      ctx.db.transaction(() => ids.map((id) => commits.update(ctx.db, id, { expired: true })))
      for (const id of ids) announceCommit(ctx, id)
      for (const id of ids) await expireOperation(ctx, id)
    },
  }
}

async function expireOperation(ctx: SessionsContext, id: string): Promise<void> {
  if (!operations.find(ctx.db, id)) return
  const { saved } = operations.update(ctx.db, id, { expired: true })
  for (const worktree of saved) await forgetSaved(ctx, worktree)
}
