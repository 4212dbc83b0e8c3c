import type { MergeInput } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Agents } from '../agents/supervisor/agents.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import { resolvePlan } from '../merge/plan.ts'
import type { Circumstances } from '../operations/effects/step.ts'
import { proposeMerge } from '../operations/kinds/merge.ts'
import type { Operations } from '../operations/run.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import type { Environment } from '../system/environment.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'
import type { WorktreeMaker } from '../workspaces/create/maker.ts'
import { effectiveSettings } from '../workspaces/projects/settings.ts'
import { forgetSave } from '../workspaces/save/save.ts'
import type { Trash } from '../workspaces/save/trash.ts'
import { setupFailure, whenSetUp } from '../workspaces/setup/setup.ts'

interface CheckNeeds {
  readonly db: Db
  readonly trash: Trash
  readonly agents: Agents
  readonly maker: WorktreeMaker
  readonly files: BranchFiles
  readonly operations: Operations
  readonly environment: Environment
}

type CheckResult = { readonly passed: boolean; readonly output: string }

/** Runs the project's check command in a worktree that exists only for that, so that the check cannot change anyone's files. */
async function checkVersion(
  needs: CheckNeeds,
  branch: BranchRecord,
  version: Version,
  caller: Circumstances,
): Promise<CheckResult> {
  const { db, agents, maker, files, operations } = needs
  const { signal } = caller
  const projectId = db.sessions.projectIdOf(branch)
  const command = (await effectiveSettings(db, projectId)).checkCommand
  if (!command)
    throw new PleachError('RefusedError', "This project names no check command. Add one in the project's settings.")
  const env = await needs.environment(caller.env)
  const workspace = await maker.create({ projectId, name: 'check', env, from: await files.parentage(branch, version) })
  const record = await whenSetUp(workspace, signal)
  try {
    const failure = setupFailure(record)
    if (failure) return { passed: false, output: `The start command failed, so the check did not run. ${failure}` }
    const port = { PLEACH_PORT: String(record.port) }
    return await agents.runCheck({ command, signal, cwd: record.directory, env: { ...env, ...port } })
  } finally {
    await operations.throwAway(workspace)
    const save = db.saves.findRemoval(workspace.id)
    if (save) await forgetSave(needs, workspace, save)
  }
}

export async function checkBranch(needs: CheckNeeds, branchId: string, signal?: AbortSignal): Promise<CheckResult> {
  return checkVersion(needs, needs.db.branches.get(branchId), await needs.files.present(branchId), { signal })
}

export async function checkMerge(needs: CheckNeeds, input: MergeInput, signal?: AbortSignal): Promise<CheckResult> {
  const scene = await needs.operations.scene(input.into, signal)
  const { store, branch } = scene
  const { plan, before } = await proposeMerge(scene, input)
  const { changes, conflicts } = await resolvePlan(plan, input)
  const unresolved = conflicts.map(({ path }) => path).join(', ')
  if (unresolved) throw new PleachError('RefusedError', `Resolve the conflicts first: ${unresolved}.`)
  const snapshot = await snapshotWith(store, before, changes)
  const merged = { id: newId(), snapshot, parents: present(branch.versionId) }
  return checkVersion(needs, branch, merged, { signal, env: input.env })
}
