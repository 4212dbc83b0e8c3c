import { commits } from '../db/commits.ts'
import { manifestOf, netChanges } from '../operations/manifests.ts'
import { lineBefore } from '../merge/views.ts'
import { blobOf } from '../snapshots/manifest.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { inUtf8 } from './text-diff.ts'

interface BlamedLine {
  readonly projectId: string
  readonly path: string
  readonly blob: string
  readonly line: number
  readonly fromId?: string
}

// Parallel attempts often write the very same line, so the turns that led to the commit on show are asked first.
const turnsThatChanged = `
  session_id IN (SELECT id FROM sessions WHERE project_id = ?) AND data ->> 'kind' = 'turn' AND NOT data ->> 'expired'
  AND EXISTS (SELECT 1 FROM json_each(data, '$.files') WHERE value ->> 'path' = ?)
  ORDER BY id IN (
    WITH RECURSIVE ancestors (id) AS (
      SELECT ? UNION SELECT value FROM ancestors JOIN commits AS child USING (id), json_each(child.data, '$.parentIds')
    ) SELECT id FROM ancestors
  ) DESC, sequence DESC`

/** Follows a line back through the turns that changed its file. A merge or a revert passes it on to the turn that first wrote it. */
export async function blame(
  ctx: SessionsContext,
  { projectId, path, blob, line, fromId = '' }: BlamedLine,
): Promise<{ sessionId: string; branchId: string; commitId: string } | null> {
  const store = await ctx.snapshots.store(projectId)
  async function lineIn(older: string | null, newer: string, number: number): Promise<number | null> {
    if (older === null) return null
    const [before, after] = await Promise.all([inUtf8(store, older), inUtf8(store, newer)])
    const file = { kind: 'file', mode: 0o644 } as const
    return lineBefore(store, { path, before: { ...file, blob: before }, after: { ...file, blob: after } }, number)
  }

  for (const turn of commits.where(ctx.db, turnsThatChanged, projectId, path, fromId)) {
    const change = netChanges(manifestOf(ctx.db, turn.id)).find((candidate) => candidate.path === path)
    if (change?.after.kind !== 'file') continue
    const lineThen = await lineIn(change.after.blob, blob, line)
    if (lineThen !== null && (await lineIn(blobOf(change.before), change.after.blob, lineThen)) === null) {
      return { sessionId: turn.sessionId, branchId: turn.branchId, commitId: turn.id }
    }
  }
  return null
}
