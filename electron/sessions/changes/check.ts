import type { MergeInput } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { branches } from '../../db/branches.ts'
import { snapshotWith } from '../../snapshots/apply.ts'
import { resolvePlan } from '../../merge/plan.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { createWorktree, whenReady } from '../../workspaces/create/create.ts'
import { effectiveSettings } from '../../workspaces/projects/settings.ts'
import { removeWorktree } from '../../workspaces/save/remove.ts'
import { forgetSaved, type SavedWorktree } from '../../workspaces/save/saved.ts'
import { nearestWorkspace, presentFiles } from '../branches/files.ts'
import type { SessionsContext } from '../context.ts'
import { environmentOf } from '../turns/job.ts'
import { projectIdOf } from '../views.ts'
import { proposeMergeOf } from './merge.ts'
import { targetOf } from './perform.ts'

interface CheckResult {
  readonly passed: boolean
  readonly output: string
}

/** Runs the project's check command in a worktree that exists only for that, so that the check cannot change anyone's files. */
async function checkSnapshot(
  ctx: SessionsContext,
  branchId: string,
  snapshot: SnapshotId,
  { signal, env: callerEnv }: { signal?: AbortSignal; env?: Record<string, string> },
): Promise<CheckResult> {
  const branch = branches.get(ctx.db, branchId)
  const projectId = projectIdOf(ctx, branch)
  const command = (await effectiveSettings(ctx, projectId)).checkCommand
  if (!command)
    throw new PleachError('RefusedError', "This project names no check command. Add one in the project's settings.")
  const env = await environmentOf(ctx, callerEnv)
  const created = await createWorktree(ctx, {
    projectId,
    name: 'check',
    env,
    from: { workspaceId: (await nearestWorkspace(ctx, branch)).id, snapshot },
  })
  const workspace = await whenReady(ctx, created.id, signal)
  try {
    if (workspace.setup === 'failed' || workspace.setup === 'stopped')
      return { passed: false, output: `The start command failed, so the check did not run. ${workspace.message ?? ''}` }
    return await ctx.agents.runCheck({
      command,
      signal,
      cwd: workspace.directory,
      env: { ...env, PLEACH_PORT: String(workspace.port) },
    })
  } finally {
    await throwAway(ctx, workspace)
  }
}

async function throwAway(ctx: SessionsContext, workspace: Workspace): Promise<void> {
  const saves: SavedWorktree[] = []
  await removeWorktree(ctx, workspace.directory, { onSaved: (saved) => saves.push(saved) })
  for (const saved of saves) await forgetSaved(ctx, saved)
}

export async function checkBranch(ctx: SessionsContext, branchId: string, signal?: AbortSignal): Promise<CheckResult> {
  return checkSnapshot(ctx, branchId, await presentFiles(ctx, branches.get(ctx.db, branchId)), { signal })
}

export async function checkMerge(ctx: SessionsContext, input: MergeInput, signal?: AbortSignal): Promise<CheckResult> {
  const target = await targetOf(ctx, input.into)
  const { plan, before } = await proposeMergeOf(ctx, target, input)
  const { changes, conflicts } = await resolvePlan(target.store, plan, input)
  if (conflicts.length > 0)
    throw new PleachError(
      'RefusedError',
      `Resolve the conflicts first: ${conflicts.map(({ path }) => path).join(', ')}.`,
    )
  return checkSnapshot(ctx, input.into, await snapshotWith(target.store, before, changes), { signal, env: input.env })
}
