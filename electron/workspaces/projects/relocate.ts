import { existsSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Project, Workspace } from '../../../shared/projects.ts'
import { getProject, getProjectRepository, saveProject, setProjectTrusted } from '../../db/projects.ts'
import {
  findWorkspace,
  getOrigin,
  getWorkspace,
  listWorkspaces,
  moveWorkspace,
  setOrigin,
} from '../../db/workspaces.ts'
import { locateInGit } from '../../git/locate.ts'
import { gitOn } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { isWithin } from '../../system/paths.ts'
import type { WorktreesContext } from '../context.ts'
import { requireProjectFolder } from './open.ts'
import { announceProject } from '../records.ts'
import { syncWithGit } from './sync.ts'

/** Where a project was, and where it is now. The repositories are null for a folder without git. */
export interface Move {
  readonly project: Project
  readonly directory: string
  readonly oldRepository: string | null
  readonly repository: string | null
}

export function cannotRelocate(project: Project, directory: string, cause: string): PleachError {
  return new PleachError('RefusedError', `Cannot take ${directory} for the project ${project.name}: ${cause}`)
}

/** Checks that a folder can be a project's new place, and changes nothing. */
export async function planMove(ctx: WorktreesContext, projectId: string, named: string): Promise<Move> {
  const project = getProject(ctx.db, projectId)
  const directory = await requireProjectFolder(named)
  const refuse = (cause: string): PleachError => cannotRelocate(project, directory, cause)
  if (existsSync(project.directory)) throw refuse(`it is still in ${project.directory}. Open a copy as a new project.`)
  const oldRepository = getProjectRepository(ctx.db, projectId)
  if (!oldRepository) return { project, directory, oldRepository, repository: null }

  const location = await locateInGit(directory)
  if (!location || location.linked || (location.root ?? location.repository) !== directory) {
    throw refuse("it is not the top of a repository's own checkout. Pick the folder that holds .git.")
  }
  const { repository } = location
  const worktrees = linkedWorktrees(ctx, projectId, oldRepository)
  const entries = await Promise.all(worktrees.map((worktree) => findEntry(repository, worktree.directory)))
  if (worktrees.length > 0 && !entries.some(Boolean)) {
    throw refuse("its repository lists none of the project's worktrees, so it is another one. Pick the moved folder.")
  }
  return { project, directory, oldRepository, repository }
}

/** Reconnects the worktrees, and then rewrites the records. `alsoRecord` runs first in that one transaction. */
export async function followMove(ctx: WorktreesContext, move: Move, alsoRecord: () => void): Promise<Project> {
  const { project, directory, oldRepository, repository } = move
  const carried = listWorkspaces(ctx.db, project.id).filter((it) => isWithin(project.directory, it.directory))
  const placeOf = (workspace: Workspace): string => join(directory, relative(project.directory, workspace.directory))
  if (repository) {
    // Git finds the worktrees that stayed by itself. It must be told of those that moved along inside the project.
    const inner = carried.filter(({ kind }) => kind === 'sandbox').map(placeOf)
    const args = ['worktree', 'repair', '--', ...inner.filter((path) => existsSync(join(path, '.git')))]
    await ctx.worktrees.repositories.run(repository, () => gitOn(repository, args))
  }
  await Promise.all(carried.map((workspace) => ctx.snapshots.release(workspace.directory)))

  const name = basename(directory).replace(/(?<=.)\.git$/, '')
  ctx.db.transaction(() => {
    alsoRecord()
    saveProject(ctx.db, { ...project, name, directory }, repository)
    // Nothing proves that these are the files which the user trusted.
    setProjectTrusted(ctx.db, project.id, false)
    for (const workspace of carried) {
      const place = placeOf(workspace)
      if (findWorkspace(ctx.db, place)) throw cannotRelocate(project, directory, `${place} is another project's.`)
      moveWorkspace(ctx.db, workspace.id, place, workspace.kind === 'local' ? basename(place) : workspace.name)
    }
    // Removed ones too, since an undo may bring them back.
    for (const { id } of ctx.db.all<{ id: string }>('SELECT id FROM workspaces WHERE project_id = ?', project.id)) {
      const origin = getOrigin(ctx.db, id)
      if (repository && origin?.repository === oldRepository) setOrigin(ctx.db, id, { ...origin, repository })
    }
  })
  for (const { id } of carried)
    ctx.events.emit('workspace.changed', project.id, { workspace: getWorkspace(ctx.db, id) })
  await syncWithGit(ctx, project.id)
  return announceProject(ctx, project.id)
}

function linkedWorktrees(ctx: WorktreesContext, projectId: string, repository: string): Workspace[] {
  return listWorkspaces(ctx.db, projectId).filter(
    ({ id, kind, status }) =>
      kind === 'sandbox' && status === 'ready' && (getOrigin(ctx.db, id)?.repository ?? repository) === repository,
  )
}
