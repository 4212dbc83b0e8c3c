import type { ModelInput } from '../../../shared/contract/commits.ts'
import { builtInAgent } from '../../../shared/built-in-agent.ts'
import type { AcpJob } from '../../agents/turn.ts'
import type { BranchRecord } from '../../db/branches.ts'
import { conversationFrom, type CommitRecord } from '../../db/commits.ts'
import { imagesOf, partsOf, readInstructions } from '../../db/messages.ts'
import type { SessionsContext } from '../context.ts'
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

function reader(ctx: SessionsContext): ReadContent {
  return (id) => ({ parts: ctx.live.parts.get(id) ?? partsOf(ctx.db, id), images: imagesOf(ctx.db, id) })
}

export function messagesAt(ctx: SessionsContext, commitId: string | null): SourcedMessage[] {
  return buildModelInput([...conversationFrom(ctx.db, commitId)].toReversed(), reader(ctx))
}

export function inspectModelInput(ctx: SessionsContext, commit: CommitRecord): ModelInput {
  const inspectable = [null, 'command', builtInAgent].includes(commit.agent)
  const hash = conversationFrom(ctx.db, commit.id).find(
    (earlier) => earlier.instructionsHash !== null,
  )?.instructionsHash
  const { system, tools } = readInstructions(ctx.db, inspectable ? (hash ?? null) : null)
  const messages = (inspectable ? messagesAt(ctx, commit.id) : []).map((entry) => ({
    ...entry,
    estimatedTokens: estimateTokens(entry.message),
  }))
  const fixed = estimateTokens(system) + (tools.length > 0 ? estimateTokens(JSON.stringify(tools)) : 0)
  const estimatedTokens = messages.reduce((sum, entry) => sum + entry.estimatedTokens, fixed)
  return { inspectable, system, tools, messages, estimatedTokens, reportedTokens: commit.reportedTokens }
}

/** What an agent that keeps its own context must be told before `turn`. After a rewind or a fork it starts afresh. */
export function briefAcpAgent(
  ctx: SessionsContext,
  branch: BranchRecord,
  turn: CommitRecord,
): Pick<AcpJob, 'resume' | 'recap'> {
  const earlier = [...conversationFrom(ctx.db, turn.id)].slice(1).toReversed()
  const history = buildModelInput(earlier, reader(ctx)).map(({ message }) => asProse(message, recapToolLength))
  const forked =
    branch.kind === 'fork' && history.length > 0
      ? ['[Pleach] This conversation was forked into the present folder.']
      : []
  const seen = earlier.findIndex(({ id }) => id === branch.acp?.commitId)
  const news = earlier.slice(seen + 1).flatMap((commit) => messagesOf(commit, reader(ctx)))
  return {
    recap: [...history, ...forked].join('\n\n').slice(-recapLength),
    resume:
      seen >= 0 && branch.acp?.agent === turn.agent
        ? {
            sessionId: branch.acp.sessionId,
            news: news.map((message) => asProse(message, recapToolLength)).join('\n\n'),
          }
        : null,
  }
}
