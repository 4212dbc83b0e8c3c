import { existsSync } from 'node:fs'
import type { SnapshotId } from '../snapshots/manifest.ts'
import type { Snapshots } from '../snapshots/snapshots.ts'

export function describeLosses(count: number): string {
  if (count === 0) return 'Nothing is lost.'
  return `Saved files and folders that are lost: ${count}. Only the turns that need one of them cannot be reverted.`
}

/** Repairs a project's store if it is damaged, and then answers with the number of objects that are lost for good. */
export async function repairStore(
  snapshots: Snapshots,
  project: {
    readonly projectId: string
    readonly directories: readonly string[]
    readonly needed: readonly SnapshotId[]
  },
  signal: AbortSignal,
): Promise<number | null> {
  const { projectId, directories, needed } = project
  const store = await snapshots.store(projectId)
  if (!(await store.examine(needed, signal)).damage) return null
  return store.repair(needed, async () => {
    for (const directory of directories.filter(existsSync)) {
      await (await snapshots.tracker({ projectId, directory })).snapshot()
    }
  })
}
