import { PleachError } from '../../shared/errors.ts'
import type { Project } from '../../shared/projects.ts'
import { branchesOfProject } from '../db/branches.ts'
import type { Db } from '../db/database.ts'
import { hasDraft } from '../db/drafts.ts'
import { operationsOf } from '../db/operations.ts'
import { findProjectByRepository, getProject, saveProject, setProjectOpen } from '../db/projects.ts'
import { changeWorkspace, findWorkspace, getOrigin, listWorkspaces } from '../db/workspaces.ts'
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
    branchesOfProject(db, projectId).some(({ id }) => locks.isBusy(id)) ||
    listWorkspaces(db, projectId).some(({ id }) => workspaces.get(id).progress)
  if (isBusy) throw new PleachError('BusyError', `Work is under way in ${name}. Wait for it, or stop it first.`)
  const twin = findUnusedTwin(db, move)
  return followMove(db, workspaces, move, () => {
    if (!twin) return
    for (const { id } of listWorkspaces(db, twin.id)) changeWorkspace(db, id, { status: 'removed' })
    saveProject(db, twin, null)
    setProjectOpen(db, twin.id, false)
  })
}

/** The project that opening the moved folder has made meanwhile. It gives way only if it holds no work. */
function findUnusedTwin(db: Db, { project, directory, repository }: Relocation): Project | undefined {
  const id = findWorkspace(db, directory)?.projectId ?? (repository && findProjectByRepository(db, repository)?.id)
  if (!id || id === project.id) return undefined
  const twin = getProject(db, id)
  const isUsed =
    operationsOf(db, id, 1).length > 0 ||
    listWorkspaces(db, id).some((workspace) => getOrigin(db, workspace.id)) ||
    branchesOfProject(db, id).some((branch) => branch.headId || hasDraft(db, branch))
  if (!isUsed) return twin
  const cause = `it is already the project ${twin.name}, which has work of its own. Delete that project's sessions first.`
  throw cannotRelocate(project, directory, cause)
}
