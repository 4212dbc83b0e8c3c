import { PleachError } from '../../shared/errors.ts'
import { told } from '../../shared/reply-messages.ts'
import type { Settings } from '../../shared/settings.ts'
import { acpAgent } from '../agents/acp/presets.ts'
import type { Job } from '../agents/turn.ts'
import type { CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import { briefAcpAgent, messagesAt } from '../graph/conversation/messages.ts'
import { isPlanning, type Message } from './message.ts'
import type { LoadedSetup } from './setup.ts'

/** What all of a session's branches together may still spend; null without a cap. */
export function dollarsLeft(db: Db, { limits }: Settings, sessionId: string): number | null {
  const cap = limits.dollarsPerSession
  return cap === null ? null : db.branches.of(sessionId).reduce((left, { usage }) => left - (usage.dollars ?? 0), cap)
}

/** All that the agent's process is given for a turn. */
export function jobFor(
  db: Db,
  settings: Settings,
  turn: CommitOf<'turn'>,
  message: Message,
  { rules }: LoadedSetup,
): Job {
  const { runner, input, approve, lead } = message
  if (runner.command) return { type: 'command', command: runner.command }
  const branch = db.branches.get(turn.branchId)
  const { limits, subAgents } = settings
  const [cap, left] = [limits.dollarsPerSession, dollarsLeft(db, settings, branch.sessionId)]
  const refusal = `This session has reached its spending cap of $${cap}. Raise limits.dollarsPerSession or start a new session.`
  if (left !== null && left <= 0) throw new PleachError('LimitExceededError', refusal)
  const canSpawn = branch.depth < subAgents.depth
  if (!runner.model) {
    const { agent, prompt } = runner
    return {
      type: 'acp',
      agent: acpAgent(settings, agent),
      prompt: runner.expansion ?? prompt,
      images: input.images,
      // It goes on after a merge, or with a report.
      ...(turn.narration && { prompt: told(turn.narration).text, images: [] }),
      canSpawn,
      rules,
      mode: branch.mode,
      options: branch.agentOptions?.[agent] ?? {},
      asked: { model: input.model, effort: input.effort },
      budget: cap === null || left === null ? null : { cap, left },
      mustAsk: approve !== 'all',
      ...briefAcpAgent(db, branch, turn),
    }
  }
  return {
    type: 'model',
    model: runner.model,
    messages: messagesAt(db, turn.id).map(({ message }) => message),
    maxSteps: limits.stepsPerTurn,
    hasSandbox: approve === 'auto' && process.platform !== 'win32',
    canSpawn,
    planning: isPlanning(db, message),
    audience: lead ? 'model' : input.unattended ? 'script' : 'user',
  }
}
