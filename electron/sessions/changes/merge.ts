import { setTimeout as sleep } from 'node:timers/promises'
import type { MergeInput, MergeOutcome } from '../../../shared/contract/operations.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { findBranch } from '../../../shared/find-branch.ts'
import { builtInAgent } from '../../../shared/built-in-agent.ts'
import { branches, branchesOf, type BranchRecord } from '../../db/branches.ts'
import { commits } from '../../db/commits.ts'
import { savePart } from '../../db/messages.ts'
import { proposeMerge } from '../../operations/merge.ts'
import { listFiles } from '../../operations/file-lists.ts'
import type { Proposal, Target } from '../../operations/proposal.ts'
import { presentFiles } from '../branches/files.ts'
import { holdBranch, requireIdle } from '../branches/hold.ts'
import type { SessionsContext } from '../context.ts'
import { addUsageTo } from '../turns/commit.ts'
import { environmentOf } from '../turns/job.ts'
import { dismissNotices } from '../turns/notices.ts'
import { announceCommit } from '../views.ts'
import { performHeld } from './perform.ts'
import { settleMerges } from './settle.ts'

// A slower reply reaches the merge's card when it comes.
const replyPatienceMs = 4000

const replySystem = `Branches of work were just merged into a coding session.
In two or three sentences, tell the user what the merge brought, and name anything that the branches left unfinished or that may not fit together.`

function sourcesOf(ctx: SessionsContext, input: MergeInput): BranchRecord[] {
  const into = branches.get(ctx.db, input.into)
  const all = branchesOf(ctx.db, into.sessionId)
  const sources = [...new Set(input.branches.map((name) => findBranch(all, name)))]
  if (sources.some(({ id }) => id === into.id))
    throw new PleachError('InvalidInputError', `Cannot merge ${into.label} into itself. Pick another target.`)
  return sources
}

export async function proposeMergeOf(ctx: SessionsContext, target: Target, input: MergeInput): Promise<Proposal> {
  const sources = await Promise.all(
    sourcesOf(ctx, input).map(async (branch) => ({ branch, snapshot: await presentFiles(ctx, branch) })),
  )
  return proposeMerge(target, sources, input)
}

export function merge(ctx: SessionsContext, input: MergeInput): Promise<MergeOutcome> {
  return input.dryRun
    ? mergeHeld(ctx, input)
    : holdBranch(ctx, input.into, input.stopRunning, () => mergeHeld(ctx, input))
}

/** As `merge`, for a caller that holds the target branch. */
export async function mergeHeld(ctx: SessionsContext, input: MergeInput): Promise<MergeOutcome> {
  const sources = sourcesOf(ctx, input)
  if (!input.dryRun) {
    for (const source of sources) await requireIdle(ctx, source.id, input.stopRunning)
    for (const source of sources) await ctx.live.verifications.get(source.workspaceId ?? '')
  }
  const { outcome, proposal } = await performHeld(ctx, {
    branchId: input.into,
    options: input,
    async propose(target) {
      // A turn may have begun during the wait for the workspace.
      if (!input.dryRun) await Promise.all(sources.map(({ id }) => requireIdle(ctx, id, false)))
      return proposeMergeOf(ctx, target, input)
    },
    isEmpty: ({ plan, commit }) =>
      plan.changes.length === 0 &&
      !input.resolve &&
      !input.resolutions &&
      commit.merged.every(({ context }) => !context),
  })
  const carried = proposal.commit.merged
  if (!outcome.id) return { ...outcome, carried }

  const replying = writeReply(ctx, outcome.id, input)
  ctx.background("Writing the merge's reply", replying)
  dismissNotices(
    ctx,
    sources.map(({ id }) => id),
  )
  await settleMerges(ctx)
  await Promise.race([replying, sleep(replyPatienceMs, undefined, { ref: false })])
  return { ...outcome, carried }
}

/** Has the model say what the merge brought. The merge stands without it. */
async function writeReply(ctx: SessionsContext, commitId: string, input: MergeInput): Promise<void> {
  const { db } = ctx
  const commit = commits.get(db, commitId)
  const branch = branches.get(db, commit.branchId)
  if ((branch.agent ?? ctx.settings().agent) !== builtInAgent) return
  const { signal } = ctx.live.shutdown
  try {
    const model = await ctx.agents.model(input.model ?? branch.model, await environmentOf(ctx, input.env))
    const prompt = `${commit.narration.slice(0, model.contextWindow).toWellFormed()}\n\nFiles that changed: ${listFiles(commit.files)}`
    const { text, usage } = await ctx.agents.complete({ model, system: replySystem, prompt }, signal)
    if (!commits.find(db, commitId)) return
    commits.update(db, commitId, { text: text.trim() || commit.text, model: model.id })
    addUsageTo(ctx, commitId, usage, null)
  } catch (error) {
    if (signal.aborted || (error instanceof PleachError && error.code === 'NoModelError')) return
    savePart(db, commitId, 0, {
      type: 'notice',
      step: 0,
      text: `The merge is done, but the model did not describe it: ${messageOf(error)}`,
    })
  }
  announceCommit(ctx, commitId)
}
