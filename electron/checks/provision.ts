import { join } from 'node:path'
import type { Db } from '../db/database.ts'
import type { Variables } from '../system/environment.ts'
import { deleteFolder } from '../system/folders.ts'
import type { Dependencies } from '../workspaces/dependencies/dependencies.ts'
import { isCache } from '../workspaces/dependencies/find.ts'
import { installOffer } from '../workspaces/dependencies/lock-notes.ts'
import { needlessInstall } from '../workspaces/setup/install.ts'
import { proposeCommands } from '../workspaces/setup/propose.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { Supplies } from './supplies.ts'

/** What a check's worktree lacks, and the commands that are to run before the check. */
export interface Provision {
  readonly warnings: readonly string[]
  readonly install?: string
  readonly start?: string
}

/** Makes a check's dependencies equal the donor's, whatever an earlier check did to them. */
export async function provision(
  { db, dependencies, workspaces }: { db: Db; dependencies: Dependencies; workspaces: Workspaces },
  workspace: Workspace,
  { donor, startCommand, mayInstall }: Supplies,
  { env, signal }: { readonly env: Variables; readonly signal: AbortSignal },
): Promise<Provision> {
  const { id, directory } = workspace.record
  const earlier = dependencies.copiesIn(id).filter((copy) => !isCache(copy))
  for (const copy of earlier) db.copies.update(copy.id, { madeAt: null })
  db.lockNotes.delete(id)
  const warnings = await workspace.refreshDependencies(workspaces.get(donor.id), env, signal)
  // What was not renewed came from another donor.
  for (const copy of dependencies.copiesIn(id).filter(({ madeAt }) => !madeAt)) {
    await deleteFolder(join(directory, copy.path))
    db.copies.delete(copy.id)
  }

  const start = startCommand.trim()
  const install = mayInstall ? installOffer(db, workspace.record)?.command : undefined
  if (!start) return { warnings, install }
  if (warnings.length === 0 && start === needlessInstall(db, workspace, donor.directory)) return { warnings }
  const proposed = proposeCommands(directory).startCommand
  return { warnings, install: proposed && start.includes(proposed) ? undefined : install, start }
}
