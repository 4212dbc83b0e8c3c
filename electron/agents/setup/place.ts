import { existsSync } from 'node:fs'
import { uniq } from 'es-toolkit'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { Variables } from '../../system/environment.ts'
import type { SetupPlace } from './types.ts'

/** With `branchId`, the workspaces of the branches above it count as origins, before the checkout. */
export function setupPlace(
  db: Db,
  { projectId, directory: root }: WorkspaceRecord,
  { env, cwd = root, branchId }: { env: Variables; cwd?: string; branchId?: string },
): SetupPlace {
  const project = db.projects.get(projectId)
  const above: string[] = []
  for (let branch = db.branches.find(branchId ?? null); branch; branch = db.branches.find(branch.parentBranchId))
    if (branch.workspaceId) above.push(db.workspaces.get(branch.workspaceId).directory)
  const origins = uniq([...above, project.directory]).filter((folder) => folder !== root && existsSync(folder))
  return { root, cwd, origins, env, trusted: project.trusted ? db.trustedTexts.of(projectId) : [] }
}
