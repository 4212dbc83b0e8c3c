import { existsSync } from 'node:fs'
import { gigabyte } from '../../shared/settings.ts'
import { commits } from '../db/commits.ts'
import { operations } from '../db/operations.ts'
import { type Save, savesOf } from '../db/saves.ts'
import { expirableCommits, expirableOperationIds, expiredCommitIds, neededSnapshots } from '../db/storage.ts'
import { listWorkspaces } from '../db/workspaces.ts'
import { forgetSave } from '../workspaces/save/save.ts'
import type { Cleaned, NamedProject, StorageNeeds } from './clean-up.ts'

export const dayMs = 24 * 60 * 60 * 1000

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
  for (const id of expirableOperationIds(db, projectId, keptSince)) operations.update(db, id, { expired: true })
  await forgetSaves(needs, projectId, ({ createdAt }) => createdAt < keptSince)

  let due = expirableCommits(db, projectId).filter(({ createdAt }) => createdAt < keptSince)
  let [expired, stuckBytes] = [0, 0]
  do {
    signal.throwIfAborted()
    // The mark comes first: a kill then leaves spare bytes for the next clean-up, never a Revert without them.
    await expire(needs, projectId, due)
    await store.drop(expiredCommitIds(db, projectId))
    stuckBytes = await store.collectGarbage(neededSnapshots(db, projectId), signal)
    expired += due.length
    const isTooLarge = (await store.bytes()) - stuckBytes > storeGigabytes * gigabyte
    const left = isTooLarge ? expirableCommits(db, projectId) : []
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
  const needed = neededSnapshots(db, projectId)
  if (!(await store.examine(needed, signal)).damage) return []
  const lost = await store.repair(needed, async () => {
    for (const workspace of listWorkspaces(db, projectId)) {
      if (workspace.status === 'ready' && existsSync(workspace.directory))
        await (await snapshots.tracker(workspace)).snapshot()
    }
  })
  return [`The backups of ${name} were damaged, and are repaired. ${describeLosses(lost)}`]
}

async function expire(needs: StorageNeeds, projectId: string, due: readonly { id: string }[]): Promise<void> {
  const { db } = needs
  db.transaction(() => due.map(({ id }) => commits.update(db, id, { expired: true })))
  const logged = due.filter(({ id }) => operations.find(db, id))
  const effects = logged.flatMap(({ id }) => operations.update(db, id, { expired: true }).effects)
  await forgetSaves(needs, projectId, ({ id }) => effects.some((it) => it.type === 'worktree' && it.saveId === id))
}

async function forgetSaves(needs: StorageNeeds, projectId: string, isDue: (save: Save) => boolean): Promise<void> {
  for (const save of savesOf(needs.db, projectId).filter(isDue))
    await forgetSave(needs, needs.workspaces.get(save.workspaceId), save)
}
