import type { Agents } from '../agents/supervisor/agents.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import type { Circumstances } from '../operations/effects/step.ts'
import type { Operations } from '../operations/run.ts'
import type { Environment, Variables } from '../system/environment.ts'
import type { WorktreeMaker, WorktreeRequest } from '../workspaces/create/maker.ts'
import { forgetSave } from '../workspaces/save/save.ts'
import type { Trash } from '../workspaces/save/trash.ts'
import { whenSetUp } from '../workspaces/setup/setup.ts'

export interface ScratchNeeds {
  readonly db: Db
  readonly trash: Trash
  readonly agents: Agents
  readonly maker: WorktreeMaker
  readonly files: BranchFiles
  readonly operations: Operations
  readonly environment: Environment
}

interface ScratchRequest extends Pick<WorktreeRequest, 'name' | 'skipsStart'> {
  readonly branch: BranchRecord
  readonly version: Version
  readonly caller: Circumstances
}

/** Runs `job` in a worktree that holds a version and exists only for that, so that it cannot change anyone's files. */
export async function inScratchWorktree<Result>(
  needs: ScratchNeeds,
  { branch, version, caller, ...request }: ScratchRequest,
  job: (record: WorkspaceRecord, env: Variables) => Promise<Result>,
): Promise<Result> {
  const { db, maker, files, operations } = needs
  const projectId = db.sessions.projectIdOf(branch)
  const env = await needs.environment(caller.env)
  const workspace = await maker.create({ ...request, projectId, env, from: await files.parentage(branch, version) })
  const record = await whenSetUp(workspace, caller.signal)
  try {
    return await job(record, env)
  } finally {
    await operations.throwAway(workspace)
    const save = db.saves.findRemoval(workspace.id)
    if (save) await forgetSave(needs, workspace, save)
  }
}
