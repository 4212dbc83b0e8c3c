import type { TurnEnd, TurnHost } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { HeldBranch } from '../graph/branch-locks.ts'
import { newId } from '../system/ids.ts'
import { addCompaction } from './compact.ts'
import { mergeForModel } from './merging.ts'
import type { Message } from './message.ts'
import type { TurnNeeds } from './needs.ts'
import { runTurn } from './run-turn.ts'

const mostTurnsPerMessage = 25

/** Answers one message: a turn, and a new one after each merge or compaction that the turn stopped for. */
export async function answer(
  needs: TurnNeeds,
  held: HeldBranch,
  message: Message,
  spawnAgent: TurnHost['spawnAgent'],
): Promise<CommitRecord[]> {
  const { runner, stop } = message
  const turns: CommitRecord[] = []
  let narration = ''
  let justCompacted = false
  for (;;) {
    const id = turns.length === 0 ? message.id : newId()
    const refuse = (end: TurnEnd): string | null => {
      if (end.type === 'done') return message.shortfall ?? null
      if (end.type !== 'merge' && end.type !== 'context-full') return null
      if (turns.length + 1 >= mostTurnsPerMessage)
        return `Stopped after ${mostTurnsPerMessage} merges and compactions for one message. Send another to go on.`
      const madeProgress = needs.db.messages.partsOf(id).some((part) => part.type === 'tool')
      if (end.type === 'merge' || !justCompacted || madeProgress) return null
      return `The conversation does not fit the model's context window, even after compaction. Unpin some turns, shorten the message or pick a larger model. ${end.message}`
    }
    const { commit, end } = await runTurn(needs, held, { id, message, narration, spawnAgent, refuse })
    turns.push(commit)
    justCompacted = end.type === 'context-full'
    if (end.type === 'merge') {
      narration = await mergeForModel(needs, held, message, end.branches)
    } else if (end.type === 'context-full' && runner.model) {
      const compaction = await addCompaction(needs, held, runner.model, stop.signal)
      if (compaction.status !== 'done') return [...turns, compaction]
      narration = `Go on with the user's latest request, which was:\n${runner.prompt}`
    } else {
      return turns
    }
  }
}
