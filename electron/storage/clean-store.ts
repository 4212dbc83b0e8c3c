import { existsSync } from 'node:fs'
import { gigabyte } from '../../shared/settings.ts'
import type { Save } from '../db/saves.ts'
import { dropGitObjects } from '../graph/manifests.ts'
import { dayMs } from '../system/time.ts'
import { forgetSave } from '../workspaces/save/save.ts'
import type { Cleaned, NamedProject, StorageNeeds } from './clean-up.ts'

export function describeLosses(count: number): string {
  if (count === 0) return 'Nothing is lost.'
  return `Saved files and folders that are lost: ${count}. Only the turns that need one of them cannot be reverted.`
}

/** Repairs a store, and expires its backups: by age, then the oldest quarter at a time while it is over its limit. */
export async function cleanStore(needs: StorageNeeds, project: NamedProject, signal: AbortSignal): Promise<Cleaned> {
  signal.throwIfAborted()
  const { db, snapshots } = needs
  const { projectId, name } = project
  const { keepDays, storeGigabytes } = needs.settings().limits
  const keptSince = Date.now() - keepDays * dayMs
  const notes = await repair(needs, project, signal)
  const store = await snapshots.store(projectId)
  const before = await store.bytes()
  for (const { id } of db.operations.expirable(projectId, keptSince)) db.operations.update(id, { expired: true })
  await forgetSaves(needs, projectId, ({ createdAt }) => createdAt < keptSince)

  let due = db.commits.expirable(projectId).filter(({ createdAt }) => createdAt < keptSince)
  let [expired, stuckBytes] = [0, 0]
  do {
    signal.throwIfAborted()
    // The mark comes first: a kill then leaves spare bytes for the next clean-up, never a Revert without them.
    await expire(needs, projectId, due)
    await store.drop(db.commits.expiredIds(projectId))
    await dropGitObjects(db, projectId, db.commits.expiredIds(projectId))
    stuckBytes = await store.collectGarbage(db.projects.neededSnapshots(projectId), signal)
    expired += due.length
    const isTooLarge = (await store.bytes()) - stuckBytes > storeGigabytes * gigabyte
    const left = isTooLarge ? db.commits.expirable(projectId) : []
    due = left.slice(0, Math.ceil(left.length / 4))
  } while (due.length > 0)

  const more = `${(stuckBytes / 1e6).toFixed(1)} MB more can be freed`
  if (stuckBytes > 0) notes.push(`The disk is too full to repack the backups of ${name}. Make some room, and ${more}.`)
  return { expired, freedBytes: Math.max(0, before - (await store.bytes())), notes }
}

/** Answers with a note if there was damage. */
async function repair({ db, snapshots }: StorageNeeds, project: NamedProject, signal: AbortSignal): Promise<string[]> {
  const { projectId, name } = project
  const store = await snapshots.store(projectId)
  const needed = db.projects.neededSnapshots(projectId)
  if (!(await store.examine(needed, signal)).damage) return []
  const lost = await store.repair(needed, async () => {
    for (const workspace of db.workspaces.list(projectId)) {
      if (workspace.status === 'ready' && existsSync(workspace.directory))
        await (await snapshots.tracker(workspace)).snapshot()
    }
  })
  return [`The backups of ${name} were damaged, and are repaired. ${describeLosses(lost)}`]
}

async function expire(needs: StorageNeeds, projectId: string, due: readonly { id: string }[]): Promise<void> {
  const { db } = needs
  db.transaction(() => due.map(({ id }) => db.commits.update(id, { expired: true })))
  const logged = due.filter(({ id }) => db.operations.find(id))
  const effects = logged.flatMap(({ id }) => db.operations.update(id, { expired: true }).effects)
  await forgetSaves(needs, projectId, ({ id }) => effects.some((it) => it.type === 'worktree' && it.saveId === id))
}

async function forgetSaves(needs: StorageNeeds, projectId: string, isDue: (save: Save) => boolean): Promise<void> {
  for (const save of needs.db.saves.of(projectId).filter(isDue))
    await forgetSave(needs, needs.workspaces.get(save.workspaceId), save)
}
