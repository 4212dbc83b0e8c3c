import type { SpawnInput, Started, TurnInput } from '../../../shared/contract/turns.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { TurnResult } from '../../../shared/sessions.ts'
import type { TurnHost } from '../../agents/turn.ts'
import { branches, type BranchRecord } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { unsentMessages } from '../../db/drafts.ts'
import { sessions } from '../../db/sessions.ts'
import { listFiles } from '../../operations/file-lists.ts'
import { newId } from '../../system/ids.ts'
import { branchOffSubAgent } from '../branches/branching.ts'
import { ensureRoot } from '../branches/files.ts'
import type { SessionsContext } from '../context.ts'
import type { LiveTurn } from '../live.ts'
import { touchSession } from '../sessions.ts'
import { announceBranch, announceSession } from '../views.ts'
import { endMessage, mergeWhenClean } from './end-message.ts'
import { chooseRunner, titleOf, type Runner } from './job.ts'
import { dismissNotices } from './notices.ts'
import { takePlace } from './places.ts'
import { waitForTurn, remember } from './results.ts'
import { runMessage } from './run-message.ts'

export async function send(ctx: SessionsContext, input: TurnInput): Promise<Started> {
  const { workspaceId, label } = branches.get(ctx.db, input.branchId)
  if (
    ctx.live
      .callersOf(input.caller)
      .some((caller) => branches.get(ctx.db, caller.input.branchId).workspaceId === workspaceId)
  ) {
    throw new PleachError(
      'BusyError',
      `Cannot start a turn on ${label} from inside a turn in the same workspace: each would wait for the other. Run the command directly, or use \`pleach spawn\`.`,
    )
  }
  // Preparing takes a varying time, and messages must queue in the order that they came.
  return ctx.live.arrivals.run(input.branchId, async () => {
    const runner = await chooseRunner(ctx, branches.get(ctx.db, input.branchId), input)
    await ensureRoot(ctx, input.branchId)
    return enqueue(ctx, input, runner, 'never')
  })
}

export async function spawn(
  ctx: SessionsContext,
  input: SpawnInput,
  origin: { byModel?: boolean; groupId?: string } = {},
): Promise<Started> {
  const runner = await chooseRunner(ctx, branches.get(ctx.db, input.branchId), input)
  const branch = await branchOffSubAgent(ctx, input, runner, origin.groupId ?? null)
  const merges = input.merge ?? ctx.settings().subAgents.mergeWhenClean
  // A model or a command waits for its sub-agent while it holds the branch that the merge needs.
  const isHeld =
    origin.byModel || ctx.live.callersOf(input.caller).some((caller) => caller.input.branchId === input.branchId)
  return enqueue(ctx, { ...input, branchId: branch.id }, runner, merges ? (isHeld ? 'later' : 'first') : 'never')
}

export async function bestOf(
  ctx: SessionsContext,
  input: TurnInput,
  attempts: readonly Pick<TurnInput, 'model' | 'agent'>[],
): Promise<Started[]> {
  const inputs = attempts.map((attempt, index) => ({
    ...input,
    model: attempt.model ?? input.model,
    agent: attempt.agent ?? input.agent,
    label: `attempt ${index + 1}`,
    merge: false,
  }))
  // One bad model refuses them all, before any has started.
  for (const attempt of inputs) await chooseRunner(ctx, branches.get(ctx.db, input.branchId), attempt)
  const groupId = newId()
  const started: Started[] = []
  for (const attempt of inputs) started.push(await spawn(ctx, attempt, { groupId }))
  return started
}

/** `merge` says whether a sub-agent's merge comes before its result, after it, or not by itself. */
function enqueue(ctx: SessionsContext, input: TurnInput, runner: Runner, merge: 'first' | 'later' | 'never'): Started {
  if (ctx.live.shutdown.signal.aborted)
    throw new PleachError('BusyError', 'Pleach is shutting down. Send the message again once it has restarted.')
  const branch = branches.get(ctx.db, input.branchId)
  const live: LiveTurn = {
    id: newId(),
    input,
    stop: new AbortController(),
    ended: Promise.withResolvers(),
    started: false,
    approve: runner.approve,
  }
  const isIdle = ctx.live.turnsOf(branch.id).length === 0
  const message = { id: live.id, text: runner.prompt }
  ctx.db.transaction(() => {
    unsentMessages.put(ctx.db, { ...message, branchId: branch.id, images: input.images })
    branches.update(ctx.db, branch.id, {
      queue: [...branch.queue, { ...message, imageCount: input.images.length }],
      ...(isIdle && { status: 'queued' }),
    })
  })
  ctx.live.turns.set(live.id, live)
  touchSession(ctx, sessions.get(ctx.db, branch.sessionId), titleOf(runner.prompt))
  dismissNotices(ctx, [branch.id])

  const result = answer(ctx, branch, live, runner).then(async (ended) => {
    if (!ended) return null
    if (merge === 'never' || ended.status !== 'done') return ended
    const merging = mergeWhenClean(ctx, branch.id, runner.env)
    if (merge === 'first') return { ...ended, merge: await merging }
    ctx.background(`Merging ${branch.label}`, merging)
    return ended
  })
  ctx.background(`The turn "${titleOf(runner.prompt)}"`, result)
  // Whoever waits for a message that is taken back hears of it at once, not when its place in the queue comes up.
  const outcome = live.ended.promise.then(() => (live.started ? result : null))
  remember(ctx, live.id, outcome)
  return { id: live.id, branch: announceBranch(ctx, branch.id) }
}

/** Null when the message was taken back while it was queued. */
async function answer(
  ctx: SessionsContext,
  branch: BranchRecord,
  live: LiveTurn,
  runner: Runner,
): Promise<TurnResult | null> {
  try {
    return await ctx.live.branchLocks.run(branch.id, async () => {
      if (!ctx.live.turns.has(live.id)) return null
      live.started = true
      const leave = await takePlace(ctx, branch, live.stop.signal)
      let turns: CommitRecord[]
      try {
        turns = await runMessage(ctx, live, runner, spawnerFor(ctx, live, runner))
      } finally {
        leave()
      }
      return endMessage(ctx, live, turns)
    })
  } finally {
    if (ctx.live.turns.delete(live.id)) announceSession(ctx, branch.sessionId)
    live.ended.resolve()
  }
}

function spawnerFor(ctx: SessionsContext, parent: LiveTurn, runner: Runner): TurnHost['spawnAgent'] {
  return async ({ prompt, label, model }) => {
    const input = {
      ...parent.input,
      prompt,
      label,
      images: [],
      model: model ?? runner.model?.id,
      approve: parent.approve,
    }
    const { id, branch } = await spawn(ctx, input, { byModel: true })
    const stopChild = (): void => ctx.live.turns.get(id)?.stop.abort()
    if (parent.stop.signal.aborted) stopChild()
    parent.stop.signal.addEventListener('abort', stopChild)
    const { status, text, error, files } = await waitForTurn(ctx, id)
    return [
      `Sub-agent "${branch.label}" ended: ${status}. Its branch is ${branch.name}, and is not merged yet.`,
      error,
      text,
      `Changed files: ${listFiles(files)}`,
    ]
      .filter(Boolean)
      .join('\n')
  }
}
