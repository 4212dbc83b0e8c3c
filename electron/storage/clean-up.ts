import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { gigabyte, type Settings } from '../../shared/settings.ts'
import { commits } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { operations } from '../db/operations.ts'
import { type Save, savesOf } from '../db/saves.ts'
import {
  allProjects,
  expirableCommits,
  expirableOperationIds,
  expiredCommitIds,
  neededSnapshots,
} from '../db/storage.ts'
import { listWorkspaces } from '../db/workspaces.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Background } from '../system/background.ts'
import type { Events } from '../system/events.ts'
import type { Home } from '../system/home.ts'
import { present } from '../system/present.ts'
import type { Spares } from '../workspaces/create/spares.ts'
import { forgetSave } from '../workspaces/save/save.ts'
import type { Trash } from '../workspaces/save/trash.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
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

interface StorageNeeds {
  readonly db: Db
  readonly home: Home
  readonly events: Events
  readonly snapshots: Snapshots
  readonly workspaces: Workspaces
  readonly trash: Trash
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
  settings(): Settings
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
  { db, home, snapshots, trash }: Pick<StorageNeeds, 'db' | 'home' | 'snapshots' | 'trash'>,
  spares: Spares,
): Promise<{ projects: { projectId: string; name: string; bytes: number }[]; trashBytes: number; spareBytes: number }> {
  const projects = []
  for (const project of projectsWithBackups(db, home)) {
    projects.push({ ...project, bytes: await (await snapshots.store(project.projectId)).bytes() })
  }
  return { projects, trashBytes: await trash.bytes(), spareBytes: await spares.bytes() }
}

/** Cleans once the host has been running a while, and then daily. A running turn puts it off. */
export function scheduleCleanUp(needs: StorageNeeds, background: Background, isBusy: () => boolean): void {
  let due = Date.now()
  const unlessLeaving = (error: unknown): void => {
    if (!needs.leaving.aborted) throw error
  }
  const timer = setInterval(() => {
    if (Date.now() < due || isBusy()) return
    due = Date.now() + dayMs
    background('Cleaning up old backups', cleanUp(needs).catch(unlessLeaving))
  }, idleMs).unref()
  needs.leaving.addEventListener('abort', () => clearInterval(timer))
}

/**
 * Empties old trash, then repairs and shrinks each project's store. A step that fails stops no other, and what is done
 * when it is cancelled stays done.
 */
export async function cleanUp(needs: StorageNeeds, cancel?: AbortSignal): Promise<Cleaned> {
  const { db, home, events, trash, leaving, settings } = needs
  const signal = AbortSignal.any(present(leaving, cancel))
  const { keepDays, storeGigabytes } = settings().limits
  const limit = { madeSince: Date.now() - keepDays * dayMs, bytes: storeGigabytes * gigabyte }
  const steps: [text: string, run: () => Promise<Cleaned>][] = [
    ['Emptying old trash', async () => ({ expired: 0, freedBytes: await trash.emptyOld(signal), notes: [] })],
  ]
  for (const project of projectsWithBackups(db, home)) {
    steps.push([`Packing the backups of ${project.name}`, () => cleanStore(needs, project, limit, signal)])
  }
  const total = { expired: 0, freedBytes: 0, notes: [] as string[] }
  const failures = []
  adjustReserve(home.root)
  for (const [done, [text, run]] of steps.entries()) {
    events.emit('storage.progress', null, { text, done, total: steps.length })
    try {
      const { expired, freedBytes, notes } = await run()
      total.expired += expired
      total.freedBytes += freedBytes
      total.notes.push(...notes)
      for (const message of notes) events.emit('problem', null, { message })
    } catch (cause) {
      if (signal.aborted) {
        throw new PleachError('CancelledError', 'The clean-up was cancelled. The next one does the rest.', { cause })
      }
      failures.push(`${text} failed: ${messageOf(cause)}`)
    }
  }
  adjustReserve(home.root)
  if (failures.length === 0) return total
  throw new PleachError('SnapshotError', [...failures, ...total.notes, 'The rest was cleaned up.'].join('\n'))
}

async function cleanStore(
  { db, snapshots, workspaces, trash }: Pick<StorageNeeds, 'db' | 'snapshots' | 'workspaces' | 'trash'>,
  project: NamedProject,
  limit: StoreLimit,
  signal: AbortSignal,
): Promise<Cleaned> {
  signal.throwIfAborted()
  const { projectId, name } = project
  const forget = async (isDue: (save: Save) => boolean): Promise<void> => {
    for (const save of savesOf(db, projectId).filter(isDue))
      await forgetSave({ db, trash }, workspaces.get(save.workspaceId), save)
  }
  const ledger: Ledger = {
    needed: () => neededSnapshots(db, projectId),
    expirable: () => expirableCommits(db, projectId),
    expiredIds: () => expiredCommitIds(db, projectId),
    async expire(ids) {
      db.transaction(() => ids.map((id) => commits.update(db, id, { expired: true })))
      const effects = ids.flatMap((id) =>
        operations.find(db, id) ? operations.update(db, id, { expired: true }).effects : [],
      )
      await forget(({ id }) => effects.some((effect) => effect.type === 'worktree' && effect.saveId === id))
    },
  }
  const notes = []

  const ready = listWorkspaces(db, projectId).filter(({ status }) => status === 'ready')
  const directories = ready.map(({ directory }) => directory)
  const lost = await repairStore(snapshots, { projectId, directories, needed: ledger.needed() }, signal)
  if (lost !== null) notes.push(`The backups of ${name} were damaged, and are repaired. ${describeLosses(lost)}`)

  const store = await snapshots.store(projectId)
  const before = await store.bytes()
  for (const id of expirableOperationIds(db, projectId, limit.madeSince)) operations.update(db, id, { expired: true })
  await forget(({ createdAt }) => createdAt < limit.madeSince)
  const { expired, stuckBytes } = await shrinkStore(store, ledger, limit, signal)
  if (stuckBytes > 0) {
    const megabytes = (stuckBytes / 1e6).toFixed(1)
    notes.push(
      `The disk is too full to repack the backups of ${name}. Make some room, and ${megabytes} MB more can be freed.`,
    )
  }
  return { expired, freedBytes: Math.max(0, before - (await store.bytes())), notes }
}
