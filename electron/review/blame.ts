import { lineAcross } from '../../shared/hunk-lines.ts'
import type { Db } from '../db/database.ts'
import { netChanges } from '../graph/manifests.ts'
import { hunksOf } from '../merge/hunks.ts'
import { blobOf } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { inUtf8 } from './patches.ts'

interface BlamedLine {
  readonly projectId: string
  readonly path: string
  readonly blob: string
  readonly line: number
  readonly fromId?: string
}

/** Follows a line back through the turns that changed its file. A merge or a revert passes it on to the turn that first wrote it. */
export async function blame(
  db: Db,
  store: Store,
  { projectId, path, blob, line, fromId = '' }: BlamedLine,
  signal?: AbortSignal,
): Promise<{ sessionId: string; branchId: string; commitId: string } | null> {
  async function lineIn(older: string | null, newer: string, number: number): Promise<number | null> {
    if (older === null) return null
    return lineAcross(await hunksOf(store, await inUtf8(store, [older, newer]), signal), 'after', number)
  }

  for (const turn of db.commits.turnsThatChanged(projectId, path, fromId)) {
    const change = netChanges(db.manifests.of(turn.id)).find((candidate) => candidate.path === path)
    if (change?.after.kind !== 'file') continue
    const lineThen = await lineIn(change.after.blob, blob, line)
    if (lineThen !== null && (await lineIn(blobOf(change.before), change.after.blob, lineThen)) === null) {
      return { sessionId: turn.sessionId, branchId: turn.branchId, commitId: turn.id }
    }
  }
  return null
}
