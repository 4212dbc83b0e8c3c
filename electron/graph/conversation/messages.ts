import { builtInAgent } from '../../../shared/built-in-agent.ts'
import type { ModelInput } from '../../../shared/contract/commits.ts'
import type { ContextMessage } from '../../../shared/messages.ts'
import { told } from '../../../shared/reply-messages.ts'
import type { AcpJob } from '../../agents/turn.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { CommitOf, CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { conversationFrom } from '../lines.ts'
import {
  asProse,
  buildModelInput,
  estimateTokens,
  messagesOf,
  type ReadContent,
  type SourcedMessage,
} from './model-input.ts'

const recapLength = 60_000
const recapToolLength = 300

function reader(db: Db): ReadContent {
  return (id) => ({ parts: db.messages.partsOf(id), images: db.messages.imagesOf(id) })
}

export function messagesAt(db: Db, commitId: string | null): SourcedMessage[] {
  return buildModelInput([...conversationFrom(db, commitId)].toReversed(), reader(db))
}

export function inspectModelInput(db: Db, commit: CommitRecord): ModelInput {
  const turn = commit.kind === 'turn' ? commit : undefined
  const inspectable = !turn || ['command', builtInAgent].includes(turn.agent)
  const hash = conversationFrom(db, commit.id)
    .filter((earlier) => earlier.kind === 'turn')
    .find((earlier) => earlier.instructionsHash !== null)?.instructionsHash
  const { system, tools } = db.messages.readInstructions(inspectable ? (hash ?? null) : null)
  const messages = (inspectable ? messagesAt(db, commit.id) : []).map((entry) => ({
    ...entry,
    estimatedTokens: estimateTokens(entry.message),
  }))
  const fixed = estimateTokens(system) + (tools.length > 0 ? estimateTokens(JSON.stringify(tools)) : 0)
  const estimatedTokens = messages.reduce((sum, entry) => sum + entry.estimatedTokens, fixed)
  return { inspectable, system, tools, messages, estimatedTokens, reportedTokens: turn?.reportedTokens ?? null }
}

/** What an agent that keeps its own context must be told before `turn`. After a rewind or a fork it starts afresh. */
export function briefAcpAgent(db: Db, branch: BranchRecord, turn: CommitOf<'turn'>): Pick<AcpJob, 'resume' | 'recap'> {
  const earlier = [...conversationFrom(db, turn.id)].slice(1).toReversed()
  const latest = turn.news.map(told)
  const retell = (messages: ContextMessage[]): string =>
    [...messages, ...latest].map((message) => asProse(message, recapToolLength)).join('\n\n')
  const history = buildModelInput(earlier, reader(db)).map(({ message }) => message)
  if (branch.kind === 'fork' && history.length > 0)
    history.push(told('This conversation was forked into the present folder.'))
  const seen = earlier.findIndex(({ id }) => id === branch.acp?.commitId)
  const news = retell(earlier.slice(seen + 1).flatMap((commit) => messagesOf(commit, reader(db))))
  const { acp } = branch
  const resume =
    seen >= 0 && acp?.agent === turn.agent
      ? { sessionId: acp.sessionId, news: [acp.owed, news].filter(Boolean).join('\n\n'), dollars: acp.dollars ?? 0 }
      : null
  return { recap: retell(history).slice(-recapLength), resume }
}
