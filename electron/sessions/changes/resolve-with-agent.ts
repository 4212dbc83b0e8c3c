import type { MergeInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Resolution } from '../../../shared/files.ts'
import { branches } from '../../db/branches.ts'
import { snapshotWith } from '../../snapshots/apply.ts'
import { resolvePlan } from '../../merge/plan.ts'
import { branchOffWith } from '../branches/branching.ts'
import { presentFiles } from '../branches/files.ts'
import { discardBranch } from '../branches/worktree-operations.ts'
import type { SessionsContext } from '../context.ts'
import { waitForTurn } from '../turns/results.ts'
import { send } from '../turns/send.ts'
import { proposeMergeOf } from './merge.ts'
import { targetOf } from './perform.ts'

/** A sub-agent gets the merged files with markers. What it makes of the conflicted paths is offered, not applied. */
export async function resolveWithAgent(
  ctx: SessionsContext,
  input: MergeInput,
  signal?: AbortSignal,
): Promise<{ branchId: string; text: string; resolutions: Record<string, Resolution> }> {
  const target = await targetOf(ctx, input.into)
  const { store } = target
  const { plan, before, commit } = await proposeMergeOf(ctx, target, input)
  const { conflicts } = await resolvePlan(store, plan, { resolutions: input.resolutions })
  if (conflicts.length === 0) throw new PleachError('NothingToDoError', 'This merge has no conflicts left to resolve.')
  const marked = Object.fromEntries(
    conflicts.map(({ path, marked: blob }) => [path, blob ? 'markers' : 'keep'] as const),
  )
  const { changes } = await resolvePlan(store, plan, { resolutions: { ...input.resolutions, ...marked } })

  const branch = await branchOffWith(
    ctx,
    target.branch,
    'resolve conflicts',
    await snapshotWith(store, before, changes),
  )
  const prompt = [
    'Resolve the conflicts of a merge in this folder. Keep the intent of both sides, leave no conflict markers, and change no other file.',
    ...conflicts.map(({ path, description }) => `- ${path}: ${description}`),
    ...commit.merged.map(({ label, context }) => `\nWhat happened on ${label}:\n${context}`),
  ].join('\n')
  const approve = (target.branch.approve ?? ctx.settings().approve) === 'all' ? 'all' : 'edits'
  let result
  try {
    signal?.throwIfAborted()
    const { id } = await send(ctx, {
      branchId: branch.id,
      prompt,
      images: [],
      unattended: false,
      approve,
      model: input.model,
      env: input.env,
    })
    signal?.addEventListener('abort', () => ctx.live.turns.get(id)?.stop.abort())
    result = await waitForTurn(ctx, id)
  } finally {
    await discardBranch(ctx, branch.id, 'own')
  }
  if (result.status !== 'done')
    throw new PleachError('AgentError', `The agent did not resolve the conflicts. ${result.error ?? 'It was stopped.'}`)

  const resolved = await presentFiles(ctx, branches.get(ctx.db, branch.id))
  const resolutions: Record<string, Resolution> = {}
  for (const { path } of conflicts.filter((conflict) => result.files.some((file) => file.path === conflict.path))) {
    const state = await store.stateAt(resolved, path)
    const blob = state?.kind === 'file' ? state.blob : null
    const isOpen = blob ? /^<{7} /m.test((await store.readBlob(blob)).toString()) : state?.kind !== 'absent'
    if (!isOpen) resolutions[path] = { blob }
  }
  return { branchId: branch.id, text: result.text, resolutions }
}
