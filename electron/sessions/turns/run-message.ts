import { messageOf } from '../../../shared/errors.ts'
import type { TurnEnd, TurnHost } from '../../agents/turn.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { listFiles } from '../../operations/file-lists.ts'
import { newId } from '../../system/ids.ts'
import { mergeHeld } from '../changes/merge.ts'
import type { SessionsContext } from '../context.ts'
import { compactHeld } from '../conversation/compact.ts'
import type { LiveTurn } from '../live.ts'
import type { Runner } from './job.ts'
import { runTurn } from './run-turn.ts'

const mostTurnsPerMessage = 25

/** Answers one message: a turn, and a new one after each merge or compaction that the turn stopped for. */
export async function runMessage(
  ctx: SessionsContext,
  live: LiveTurn,
  runner: Runner,
  spawnAgent: TurnHost['spawnAgent'],
): Promise<CommitRecord[]> {
  const turns: CommitRecord[] = []
  let narration = ''
  let justCompacted = false
  for (;;) {
    const id = turns.length === 0 ? live.id : newId()
    const refuse = (end: TurnEnd): string | null => {
      if (end.type === 'done') return live.refusal ?? null
      if (end.type !== 'merge' && end.type !== 'context-full') return null
      if (turns.length + 1 >= mostTurnsPerMessage)
        return `Stopped after ${mostTurnsPerMessage} merges and compactions for one message. Send another to go on.`
      const madeProgress = ctx.live.parts.get(id)?.some((part) => part.type === 'tool')
      if (end.type === 'merge' || !justCompacted || madeProgress) return null
      return `The conversation does not fit the model's context window, even after compaction. Unpin some turns, shorten the message or pick a larger model. ${end.message}`
    }
    const { commit, end } = await runTurn(ctx, { id, live, runner, narration, spawnAgent, refuse })
    turns.push(commit)
    justCompacted = end.type === 'context-full'
    if (end.type === 'merge') {
      narration = await mergeForModel(ctx, live, runner, end.branches)
    } else if (end.type === 'context-full' && runner.model) {
      const compaction = await compactHeld(ctx, commit.branchId, runner.model, live.stop.signal)
      if (compaction.status !== 'done') return [...turns, compaction]
      narration = `Go on with the user's latest request, which was:\n${runner.prompt}`
    } else {
      return turns
    }
  }
}

/** Merges as the model asked, and answers with what to tell it. */
async function mergeForModel(
  ctx: SessionsContext,
  live: LiveTurn,
  runner: Runner,
  names: readonly string[],
): Promise<string> {
  try {
    const outcome = await mergeHeld(ctx, {
      into: live.input.branchId,
      branches: [...names],
      dryRun: false,
      stopRunning: false,
      env: runner.env,
    })
    if (outcome.status === 'applied') return `${outcome.text} Go on with the user's request.`
    const conflicts = outcome.conflicts.map(({ path, description }) => `- ${path}: ${description}`).join('\n')
    return `The merge conflicts, so nothing was written. The user can resolve it in the graph.\n${conflicts}\nWithout conflict: ${listFiles(outcome.files)}`
  } catch (error) {
    return `The merge failed and nothing was written: ${messageOf(error)}`
  }
}
