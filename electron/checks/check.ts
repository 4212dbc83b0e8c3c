import type { MergeInput } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { Version } from '../db/versions.ts'
import { resolvePlan } from '../merge/plan.ts'
import type { Circumstances } from '../operations/effects/step.ts'
import { proposeMerge } from '../operations/kinds/merge.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'
import { effectiveSettings } from '../workspaces/projects/settings.ts'
import { setupFailure } from '../workspaces/setup/setup.ts'
import { inScratchWorktree, type ScratchNeeds } from './scratch-worktree.ts'

type CheckResult = { readonly passed: boolean; readonly output: string }

async function checkVersion(
  needs: ScratchNeeds,
  branch: BranchRecord,
  version: Version,
  caller: Circumstances,
): Promise<CheckResult> {
  const { db, agents } = needs
  const command = (await effectiveSettings(db, db.sessions.projectIdOf(branch))).checkCommand
  if (!command)
    throw new PleachError('RefusedError', "This project names no check command. Add one in the project's settings.")
  return inScratchWorktree(needs, { name: 'check', branch, version, caller }, async (record, env) => {
    const failure = setupFailure(record)
    if (failure) return { passed: false, output: `The start command failed, so the check did not run. ${failure}` }
    const port = { PLEACH_PORT: String(record.port) }
    return agents.runCheck({
      command,
      workspace: record,
      confined: false,
      signal: caller.signal,
      cwd: record.directory,
      env: { ...env, ...port },
    })
  })
}

export async function checkBranch(needs: ScratchNeeds, branchId: string, signal?: AbortSignal): Promise<CheckResult> {
  return checkVersion(needs, needs.db.branches.get(branchId), await needs.files.present(branchId), { signal })
}

export async function checkMerge(needs: ScratchNeeds, input: MergeInput, signal?: AbortSignal): Promise<CheckResult> {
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
