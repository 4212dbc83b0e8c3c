import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import type { Db } from '../db/database.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'
import type { Background } from '../system/background.ts'
import type { Events } from '../system/events.ts'
import { folderBytes } from '../system/folders.ts'
import type { Home } from '../system/home.ts'
import { present } from '../system/present.ts'
import { dayMs } from '../system/time.ts'
import type { Spares } from '../workspaces/create/spares.ts'
import type { Dependencies } from '../workspaces/dependencies/dependencies.ts'
import type { Trash } from '../workspaces/save/trash.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import { cleanStore } from './clean-store.ts'
import { adjustReserve } from './reserve.ts'
import { emptyStandIns } from './stand-ins.ts'

const idleMs = 5 * 60 * 1000

/** How long the daily clean-up leaves an open project's unused caches. */
const warmMs = 30 * dayMs

export interface Cleaned {
  readonly expired: number
  readonly freedBytes: number
  /** What was repaired, and what could not be freed. */
  readonly notes: string[]
}

export interface StorageNeeds {
  readonly db: Db
  readonly home: Home
  readonly events: Events
  readonly snapshots: Snapshots
  readonly workspaces: Workspaces
  readonly trash: Trash
  readonly dependencies: Dependencies
  /** Aborts when the host leaves. */
  readonly leaving: AbortSignal
  settings(): Settings
}

export interface NamedProject {
  readonly projectId: string
  readonly name: string
}

/** Also those whose store has been deleted. */
export function projectsWithBackups(db: Db, home: Home): NamedProject[] {
  return db.projects
    .all()
    .flatMap(({ projectId, name, hasSnapshots }) =>
      hasSnapshots || existsSync(home.store(projectId)) ? [{ projectId, name }] : [],
    )
}

export async function storageUsage(
  { db, home, snapshots, trash, dependencies }: StorageNeeds,
  spares: Spares,
): Promise<{
  projects: { projectId: string; name: string; bytes: number }[]
  trashBytes: number
  spareBytes: number
  dependencyBytes: number
  sandboxBytes: number
}> {
  const projects = []
  for (const project of projectsWithBackups(db, home)) {
    projects.push({ ...project, bytes: await (await snapshots.store(project.projectId)).bytes() })
  }
  return {
    projects,
    trashBytes: await trash.bytes(),
    spareBytes: await spares.bytes(),
    dependencyBytes: dependencies.shelf.bytes(),
    sandboxBytes: await folderBytes(home.sandboxHomes),
  }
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
    background('Cleaning up old backups', cleanUp(needs, undefined, Date.now() - warmMs).catch(unlessLeaving))
  }, idleMs).unref()
  needs.leaving.addEventListener('abort', () => clearInterval(timer))
}

/**
 * Empties old trash and the sandboxes' caches, then repairs and shrinks each project's store. A step that fails stops no other, and what is done
 * when it is cancelled stays done.
 */
export async function cleanUp(needs: StorageNeeds, cancel?: AbortSignal, warmSince = Infinity): Promise<Cleaned> {
  const { db, home, events, trash, dependencies, leaving } = needs
  const signal = AbortSignal.any(present(leaving, cancel))
  const steps: [text: string, run: () => Promise<Cleaned>][] = [
    [
      'Emptying old trash',
      async () => ({
        expired: 0,
        freedBytes: (await trash.emptyOld(signal)) + (await dependencies.shelf.sweep()),
        notes: [],
      }),
    ],
  ]
  if (existsSync(home.sandboxHomes)) {
    const empty = async (): Promise<Cleaned> => ({
      expired: 0,
      freedBytes: await emptyStandIns(db, home, warmSince, signal),
      notes: [],
    })
    steps.push(["Emptying the sandboxes' caches", empty])
  }
  for (const project of projectsWithBackups(db, home)) {
    steps.push([`Packing the backups of ${project.name}`, () => cleanStore(needs, project, signal)])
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
