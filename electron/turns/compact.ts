import { messageOf, PleachError } from '../../shared/errors.ts'
import type { ModelAccess } from '../agents/turn.ts'
import { newCommit, type CommitRecord } from '../db/commits.ts'
import type { HeldBranch } from '../graph/branch-locks.ts'
import { messagesAt } from '../graph/conversation/messages.ts'
import { asProse, estimateTokens } from '../graph/conversation/model-input.ts'
import { conversationOf } from '../graph/lines.ts'
import { choicesOf } from '../graph/sessions.ts'
import { operationFor } from '../operations/log.ts'
import { addUsageTo } from './close-turn.ts'
import type { Uses } from './needs.ts'
import { requireCountable } from './spending.ts'

const system = `You condense the record of a coding agent's work so that the agent can go on without it.
Keep the user's goals and constraints, decisions and their reasons, the files that matter, what was tried and failed, and what is left to do.
Answer with the summary alone.`

const toolLength = 1500
// Half the window at a cautious three characters a token, which leaves room for the summary so far and the answer.
const charactersPerWindowToken = 1.5

/** Compacts because the user asks for it. */
export async function compact(
  needs: Uses<'db' | 'agents' | 'files' | 'locks' | 'environment' | 'settings'>,
  branchId: string,
): Promise<CommitRecord> {
  const { db, agents, locks, settings } = needs
  await locks.requireIdle(branchId, false)
  return locks.hold(branchId, async (held) => {
    const branch = db.branches.get(branchId)
    if (!conversationOf(db, branch).some((commit) => commit.kind === 'turn')) {
      throw new PleachError('NothingToDoError', `${branch.label} has no conversation to compact.`)
    }
    const env = await needs.environment()
    const model = await agents.model(choicesOf(db, branch, settings(), env).model, env)
    requireCountable(db, settings(), branch.sessionId, model)
    const stop = new AbortController()
    db.branches.update(branchId, { status: 'running' })
    const compacting = addCompaction(needs, held, model, stop.signal).finally(() => {
      leave()
      db.branches.update(branchId, { status: locks.isBusy(branchId) ? 'queued' : branch.status })
    })
    const leave = locks.occupy(branchId, async () => {
      stop.abort()
      await Promise.allSettled([compacting])
    })
    return compacting
  })
}

/** A failed compaction is shown, and changes nothing for the model. */
export async function addCompaction(
  { db, agents, files }: Uses<'db' | 'agents' | 'files'>,
  { branchId }: HeldBranch,
  model: ModelAccess,
  signal: AbortSignal,
): Promise<CommitRecord> {
  const workspace = await files.nearestWorkspace(db.branches.get(branchId))
  const branch = db.branches.get(branchId)
  const record = messagesAt(db, branch.headId).map(({ message }) => asProse(message, toolLength))
  const keptIds = [...conversationOf(db, branch)].filter(({ pinned }) => pinned).map(({ id }) => id)
  const title = 'Compacted the conversation'
  const opened = newCommit(branch, { kind: 'compaction', title, status: 'running', model: model.id, keptIds })
  const version = db.versions.find(branch.versionId)
  if (version) await (await files.store(branch)).keep(`${opened.id}/files`, [version.snapshot])
  db.transaction(() => {
    db.commits.put(opened)
    if (version) db.versions.save(branch.sessionId, { ...version, id: opened.id, parents: [version.id] })
    db.branches.update(branchId, { headId: opened.id })
  })

  try {
    const text = await summarise({ db, agents }, opened.id, record.join('\n\n'), model, signal)
    db.transaction(() => {
      const narration = `The conversation so far was compacted to this summary:\n\n${text}`
      db.commits.update(opened.id, { status: 'done', text, narration })
      db.operations.put(operationFor(db, opened, branch.workspaceId ?? workspace.id))
    })
    const tokens = messagesAt(db, opened.id).reduce((sum, { message }) => sum + estimateTokens(message), 0)
    db.branches.update(branchId, { context: { tokens, window: model.contextWindow } })
  } catch (error) {
    const failure = { status: 'failed', error: `Compaction failed: ${messageOf(error)}` } as const
    db.commits.update(opened.id, signal.aborted ? { status: 'interrupted' } : failure)
  }
  return db.commits.get(opened.id)
}

/** Folds the record into a summary piece by piece, since the whole may no longer fit the model. */
async function summarise(
  { db, agents }: Uses<'db' | 'agents'>,
  commitId: string,
  record: string,
  model: ModelAccess,
  signal: AbortSignal,
): Promise<string> {
  const { contextWindow } = await agents.asFound(model, signal)
  const pieceLength = Math.floor(contextWindow * charactersPerWindowToken)
  let summary = ''
  for (let start = 0; start < record.length; start += pieceLength) {
    const piece = record.slice(start, start + pieceLength).toWellFormed()
    const prompt = summary ? `The summary so far:\n${summary}\n\nWhat happened next:\n${piece}` : piece
    const { text, usage } = await agents.complete({ model, system, prompt }, signal)
    addUsageTo(db, commitId, usage, null)
    summary = text.trim()
    if (!summary) throw new PleachError('ProviderError', `${model.id} answered with an empty summary.`)
  }
  return summary
}
