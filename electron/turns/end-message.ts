import type { TurnResult } from '../../shared/sessions.ts'
import { addUsage, noUsage } from '../../shared/usage.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { netChanges, toFileChanges } from '../graph/manifests.ts'
import { attempt } from '../system/background.ts'
import { commitScratch } from '../workspaces/projects/scratch.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'

/** One result for the turns that answered a message. Its id is the last one's. */
export function toTurnResult(db: Db, turns: readonly CommitRecord[]): TurnResult {
  const { id, sessionId, branchId, workspaceId, status, text, error } = turns.reduce((_earlier, later) => later)
  return {
    id,
    sessionId,
    text,
    error,
    branch: db.branches.get(branchId).name,
    directory: workspaceId ? db.workspaces.get(workspaceId).directory : '',
    status: status === 'running' ? 'interrupted' : status,
    files: toFileChanges(netChanges(turns.flatMap((turn) => db.manifests.of(turn.id)))),
    git: turns.flatMap((turn) => turn.git),
    uncovered: turns.flatMap((turn) => turn.uncovered),
    usage: turns.map((turn) => turn.usage).reduce(addUsage, noUsage),
  }
}

/** Records on the branch how its message ended. `vacate` frees the branch just before clients hear of that. */
export async function endMessage(
  { db, files, background }: Uses<'db' | 'files' | 'background'>,
  message: Message,
  turns: readonly CommitRecord[],
  vacate: (result: TurnResult) => void,
): Promise<TurnResult> {
  const last = turns.reduce((_earlier, later) => later)
  const result = toTurnResult(db, turns)
  const branch = db.branches.get(last.branchId)
  const changed = branch.parentBranchId ? toFileChanges(await files.changes(branch, 'saved')) : []
  if (last.workspaceId && result.status !== 'interrupted')
    await attempt(background, 'Committing the scratch session', commitScratch(db, last.workspaceId, last.title))

  vacate(result)
  const resting = branch.kind === 'sub-agent' || result.status !== 'done' ? result.status : 'idle'
  const isDiscarded = message.stop.signal.reason === 'discarded'
  const status = db.branches.get(branch.id).queue.length > 0 ? 'queued' : isDiscarded ? 'discarded' : resting
  db.transaction(() => {
    const statusText = last.error === message.shortfall ? last.error : null
    db.branches.update(branch.id, { status, statusText, files: changed })
    // Whoever runs a turn from a terminal or a script gets its result there.
    if (result.status === 'interrupted' || message.input.caller?.waits) return
    db.notices.add(last, result.status === 'done' ? 'finished' : 'failed', last.error || last.text.trim() || last.title)
  })
  return result
}
