import { builtInAgent } from '../../../shared/built-in-agent.ts'
import type { ModelInput } from '../../../shared/contract/commits.ts'
import type { AcpJob } from '../../agents/turn.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { CommitOf, CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { imagesOf, partsOf, readInstructions } from '../../db/messages.ts'
import { conversationFrom } from '../lines.ts'
import {
  asProse,
  buildModelInput,
  estimateTokens,
  messagesOf,
  type ReadContent,
  type SourcedMessage,
  told,
} from './model-input.ts'

const recapLength = 60_000
const recapToolLength = 300

function reader(db: Db): ReadContent {
  return (id) => ({ parts: partsOf(db, id), images: imagesOf(db, id) })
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
  const { system, tools } = readInstructions(db, inspectable ? (hash ?? null) : null)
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
  const history = buildModelInput(earlier, reader(db)).map(({ message }) => asProse(message, recapToolLength))
  const forked =
    branch.kind === 'fork' && history.length > 0
      ? ['[Pleach] This conversation was forked into the present folder.']
      : []
  const seen = earlier.findIndex(({ id }) => id === branch.acp?.commitId)
  const latest = turn.news.map(told)
  const news = [...earlier.slice(seen + 1).flatMap((commit) => messagesOf(commit, reader(db))), ...latest]
  return {
    recap: [...history, ...forked, ...latest.map((message) => asProse(message))].join('\n\n').slice(-recapLength),
    resume:
      seen >= 0 && branch.acp?.agent === turn.agent
        ? {
            sessionId: branch.acp.sessionId,
            news: news.map((message) => asProse(message, recapToolLength)).join('\n\n'),
          }
        : null,
  }
}
