import { PleachError } from '../../shared/errors.ts'
import type { Project } from '../../shared/projects.ts'
import type { Db } from '../db/database.ts'
import { cannotRelocate, followMove, type Relocation } from '../workspaces/projects/relocate.ts'
import type { Workspaces } from '../workspaces/workspaces.ts'
import type { BranchLocks } from './branch-locks.ts'

/** Follows a project to the folder that it was moved to, with its sessions, its worktrees and its undo log. */
export async function relocateProject(
  db: Db,
  workspaces: Workspaces,
  locks: BranchLocks,
  move: Relocation,
): Promise<Project> {
  const { id: projectId, name } = move.project
  const isBusy =
    db.branches.ofProject(projectId).some(({ id }) => locks.isBusy(id)) ||
    db.workspaces.list(projectId).some(({ id }) => workspaces.get(id).progress)
  if (isBusy) throw new PleachError('BusyError', `Work is under way in ${name}. Wait for it, or stop it first.`)
  const twin = findUnusedTwin(db, move)
  return followMove(db, workspaces, move, () => {
    if (!twin) return
    for (const { id } of db.workspaces.list(twin.id)) db.workspaces.update(id, { status: 'removed' })
    db.projects.save(twin, null)
    db.projects.setOpen(twin.id, false)
  })
}

/** The project that opening the moved folder has made meanwhile. It gives way only if it holds no work. */
function findUnusedTwin(db: Db, { project, directory, repository }: Relocation): Project | undefined {
  const id = db.workspaces.at(directory)?.projectId ?? (repository && db.projects.findByRepository(repository)?.id)
  if (!id || id === project.id) return undefined
  const twin = db.projects.get(id)
  const isUsed =
    db.operations.of(id, 1).length > 0 ||
    db.workspaces.list(id).some((workspace) => db.workspaces.originOf(workspace.id)) ||
    db.branches.ofProject(id).some((branch) => branch.headId || db.drafts.has(branch))
  if (!isUsed) return twin
  const cause = `it is already the project ${twin.name}, which has work of its own. Delete that project's sessions first.`
  throw cannotRelocate(project, directory, cause)
}
