import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import type { TurnEnd, TurnHost } from '../../agents/turn.ts'
import { branches } from '../../db/branches.ts'
import { commits, newCommit, type CommitRecord } from '../../db/commits.ts'
import { unsentMessages } from '../../db/drafts.ts'
import { saveImages, saveInstructions } from '../../db/messages.ts'
import { sessions } from '../../db/sessions.ts'
import { operationFor, operations } from '../../operations/undo-log.ts'
import { isWithin } from '../../system/paths.ts'
import { ensureWorkspace } from '../branches/files.ts'
import { forecastSoon } from '../branches/forecast.ts'
import type { SessionsContext } from '../context.ts'
import type { LiveTurn } from '../live.ts'
import { announceBranch, announceCommit, projectIdOf } from '../views.ts'
import { seekApproval } from './approvals.ts'
import { TurnBackup } from './backup.ts'
import { addUsageTo, closeTurn } from './commit.ts'
import { dollarsLeft, jobFor, titleOf, type Runner } from './job.ts'
import { Reply } from './reply.ts'

/** One turn to run. With a `narration` it carries an earlier one on, and the model is told that in place of a prompt. */
export interface TurnOrder {
  readonly id: string
  readonly live: LiveTurn
  readonly runner: Runner
  readonly narration: string
  readonly spawnAgent: TurnHost['spawnAgent']
  /** The failure to report when the agent ends this way, or null where the host will carry on. */
  refuse(end: TurnEnd): string | null
}

/** Runs a turn on a branch whose lock is held. Whatever goes wrong, the prompt is kept in a closed commit. */
export async function runTurn(ctx: SessionsContext, order: TurnOrder): Promise<{ commit: CommitRecord; end: TurnEnd }> {
  const { stop, input } = order.live
  let commit = openTurn(ctx, order)
  let backup: TurnBackup | undefined
  let end: TurnEnd
  // Approvals and locks that a dead agent was waiting for must not outlive it.
  const over = new AbortController()
  try {
    stop.signal.throwIfAborted()
    const workspace = await ensureWorkspace(ctx, commit.branchId, { env: order.runner.env, signal: stop.signal })
    const cwd = await workingFolder(ctx, workspace, commit, input.subfolder)
    backup = new TurnBackup(ctx, commit, workspace.id, await ctx.snapshots.tracker(workspace))
    commit = ctx.db.transaction(() => {
      operations.put(ctx.db, operationFor(commit, workspace.projectId, workspace.id))
      return commits.update(ctx.db, commit.id, { workspaceId: workspace.id })
    })
    const job = jobFor(ctx, branches.get(ctx.db, commit.branchId), commit, order.runner, input)
    const env = { ...order.runner.env, PLEACH_PORT: String(workspace.port), PLEACH_TURN: order.live.id }
    const host = hostFor(ctx, order, commit, backup, AbortSignal.any([stop.signal, over.signal]))
    stop.signal.throwIfAborted()
    end = await ctx.agents.runTurn(
      { job, conversationId: commit.branchId, root: workspace.directory, cwd, env },
      host,
      stop.signal,
    )
  } catch (error) {
    end = stop.signal.aborted ? { type: 'interrupted' } : { type: 'failed', message: messageOf(error) }
  }
  over.abort()

  const refusal = order.refuse(end)
  if (refusal) end = { type: 'failed', message: refusal }
  let snapshot: string | null = null
  try {
    snapshot = (await backup?.finish()) ?? null
  } catch (error) {
    end = {
      type: 'failed',
      message: `The files could not be backed up, so a revert may miss some of this turn's changes. ${messageOf(error)}`,
    }
  }
  commit = closeTurn(ctx, commit.id, {
    status: end.type === 'failed' || end.type === 'interrupted' ? end.type : 'done',
    error: end.type === 'failed' ? end.message : null,
    snapshot,
    uncovered: [...(backup?.uncovered.values() ?? [])],
  })
  if (snapshot) backup?.verifyInBackground()
  ctx.events.emit('operations.changed', projectIdOf(ctx, commit), {})
  return { commit, end }
}

function openTurn(ctx: SessionsContext, { id, live, runner, narration }: TurnOrder): CommitRecord {
  const branch = branches.get(ctx.db, live.input.branchId)
  const commit = newCommit(branch, {
    id,
    kind: 'turn',
    status: 'running',
    title: titleOf(runner.prompt),
    prompt: narration ? '' : runner.prompt,
    narration,
    agent: runner.agent,
    model: runner.model?.id ?? null,
    // An outside agent's snapshots bracket its whole turn, so they may hold the user's own edits.
    previewRevert: !runner.command && !runner.model,
  })
  ctx.db.transaction(() => {
    commits.put(ctx.db, commit)
    if (!narration) saveImages(ctx.db, id, live.input.images)
    unsentMessages.delete(ctx.db, id)
    const queue = branch.queue.filter((message) => message.id !== id)
    branches.update(ctx.db, branch.id, {
      headId: id,
      status: 'running',
      statusText: null,
      queue,
      task: branch.task || runner.prompt,
    })
  })
  announceCommit(ctx, id)
  announceBranch(ctx, branch.id)
  return commit
}

/** The root stands in for a session's own subfolder that is gone, never for one that the caller named. */
async function workingFolder(
  ctx: SessionsContext,
  workspace: Workspace,
  commit: CommitRecord,
  subfolder: string | undefined,
): Promise<string> {
  const folder = join(workspace.directory, subfolder ?? sessions.get(ctx.db, commit.sessionId).subfolder)
  if (!isWithin(workspace.directory, folder))
    throw new PleachError('InvalidInputError', `${folder} is outside the workspace ${workspace.directory}.`)
  if (existsSync(folder)) return folder
  if (subfolder === undefined) return workspace.directory
  if (branches.get(ctx.db, commit.branchId).kind !== 'sub-agent')
    throw new PleachError('NotFoundError', `Cannot run in ${folder}: there is no such folder. Run from another.`)
  // A sub-agent's worktree lacks its parent's ignored folders.
  await mkdir(folder, { recursive: true })
  return folder
}

function hostFor(
  ctx: SessionsContext,
  order: TurnOrder,
  commit: CommitRecord,
  backup: TurnBackup,
  signal: AbortSignal,
): TurnHost {
  const reply = new Reply(ctx, commit)
  const asker = { commit, live: order.live, signal }
  return {
    part: (index, part) => reply.set(index, part),
    append: (index, text) => reply.append(index, text),
    instructions: (instructions) =>
      ctx.db.transaction(
        () => void commits.update(ctx.db, commit.id, { instructionsHash: saveInstructions(ctx.db, instructions) }),
      ),
    usage: (usage, context) => addUsageTo(ctx, commit.id, usage, context),
    waiting: (statusText) => void announceBranch(ctx, commit.branchId, { statusText }),
    acpSession: ({ id, mode, modes }) =>
      void announceBranch(ctx, commit.branchId, {
        mode,
        modes: [...modes],
        acp: { agent: order.runner.agent, sessionId: id, commitId: commit.id },
      }),
    approve: (request) => seekApproval(ctx, asker, request),
    beginWrite(callId, paths) {
      reply.save()
      return backup.begin(callId, paths, signal)
    },
    async endWrite(callId) {
      await backup.end(callId)
      forecastSoon(ctx, commit.sessionId)
    },
    dollarsLeft: async () => dollarsLeft(ctx, commit.sessionId),
    spawnAgent: order.spawnAgent,
  }
}
