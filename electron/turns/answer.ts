import type { TurnEnd } from '../agents/turn.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { HeldBranch } from '../graph/branch-locks.ts'
import { newId } from '../system/ids.ts'
import { addCompaction } from './compact.ts'
import { isPlanning, type Message } from './message.ts'
import type { TurnNeeds } from './needs.ts'
import { runTurn, type TurnOrder } from './run-turn.ts'
import { mergeForModel } from './team/merge-for-model.ts'
import type { Team } from './team/team.ts'

const mostTurnsPerMessage = 25

const goOn = "Go on with the user's request."
const midWork =
  'The next message came while you were working. Follow it, and finish what it leaves of the earlier request.'

type Opening = Pick<TurnOrder, 'id' | 'narration' | 'images' | 'steering'>

/**
 * Answers one message: a turn, and a new one after each merge, compaction, change of plan mode or steering message that
 * the turn stopped for. `takeSteering` joins the next such message to this one.
 */
export async function answer(
  needs: TurnNeeds,
  held: HeldBranch,
  message: Message,
  { team, takeSteering }: { team: Team; takeSteering: () => Message | undefined },
): Promise<CommitRecord[]> {
  const { db } = needs
  const { stop } = message
  const turns: CommitRecord[] = []
  let opening: Opening = { id: message.id, narration: '', images: message.input.images }
  let sinceMessage = 0
  let justCompacted = false
  for (;;) {
    const { id } = opening
    const refuse = (end: TurnEnd): string | null => {
      if (end.type === 'done') return message.shortfall ?? null
      if (end.type !== 'merge' && end.type !== 'context-full') return null
      if (sinceMessage + 1 >= mostTurnsPerMessage)
        return `Stopped after ${mostTurnsPerMessage} merges and compactions for one message. Send another to go on.`
      const madeProgress = db.messages.partsOf(id).some((part) => part.type === 'tool')
      if (end.type === 'merge' || !justCompacted || madeProgress) return null
      return `The conversation does not fit the model's context window, even after compaction. Unpin some turns, shorten the message or pick a larger model. ${end.message}`
    }
    const wasPlanning = isPlanning(db, message)
    message.cut = new AbortController()
    const signal = AbortSignal.any([stop.signal, message.cut.signal])
    const { commit, end } = await runTurn(needs, held, { ...opening, message, signal, team, refuse })
    turns.push(commit)
    justCompacted = end.type === 'context-full'

    const { model, prompt, expansion } = message.runner
    let narration = ''
    if (end.type === 'merge') {
      narration = await mergeForModel(needs, held, message, id, end)
    } else if (end.type === 'context-full' && model) {
      const compaction = await addCompaction(needs, held, model, stop.signal)
      if (compaction.status !== 'done') return [...turns, compaction]
      narration = `Go on with the user's latest request, which was:\n${expansion ?? prompt}`
    } else if (end.type === 'give-way') {
      if (wasPlanning !== isPlanning(db, message))
        narration = wasPlanning ? `Plan mode is over, so you can make changes. ${goOn}` : `Plan mode is on. ${goOn}`
    } else if (end.type === 'failed' || stop.signal.aborted) {
      return turns
    }

    // Nothing is awaited from here until the turn's commit is stored, so a message is either queued or in the graph.
    const steering = stop.signal.aborted ? undefined : takeSteering()
    if (steering) {
      const news = [narration, end.type === 'done' ? '' : midWork].filter(Boolean)
      opening = { id: steering.id, narration: '', images: steering.input.images, steering: { news } }
    } else if (narration || end.type === 'give-way') {
      opening = { id: newId(), narration: narration || goOn, images: [] }
    } else {
      return turns
    }
    sinceMessage = steering ? 0 : sinceMessage + 1
  }
}
