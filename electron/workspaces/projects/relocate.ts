import { existsSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Project } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { locateInGit } from '../../git/locate.ts'
import { gitOn } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { aloneIn } from '../../system/locks.ts'
import { isWithin } from '../../system/paths.ts'
import type { Workspaces } from '../workspaces.ts'
import { projectName, requireProjectFolder } from './open.ts'
import { syncWithGit } from './sync.ts'

/** Where a project was, and where it is now. The repositories are null for a folder without git. */
export interface Relocation {
  readonly project: Project
  readonly directory: string
  readonly oldRepository: string | null
  readonly repository: string | null
}

export function cannotRelocate(project: Project, directory: string, cause: string): PleachError {
  return new PleachError('RefusedError', `Cannot take ${directory} for the project ${project.name}: ${cause}`)
}

/** Checks that a folder can be a project's new place, and changes nothing. */
export async function planMove(db: Db, projectId: string, named: string): Promise<Relocation> {
  const project = db.projects.get(projectId)
  const directory = await requireProjectFolder(named)
  const refuse = (cause: string): PleachError => cannotRelocate(project, directory, cause)
  if (existsSync(project.directory)) throw refuse(`it is still in ${project.directory}. Open a copy as a new project.`)
  const oldRepository = db.projects.repositoryOf(projectId)
  if (!oldRepository) return { project, directory, oldRepository, repository: null }

  const location = await locateInGit(directory)
  if (!location || location.linked || (location.root ?? location.repository) !== directory) {
    throw refuse("it is not the top of a repository's own checkout. Pick the folder that holds .git.")
  }
  const { repository } = location
  const worktrees = db.workspaces
    .list(projectId)
    .filter((it) => it.kind === 'worktree' && it.status === 'ready' && db.workspaces.repositoryOf(it) === oldRepository)
  const entries = await Promise.all(worktrees.map((worktree) => findEntry(repository, worktree.directory)))
  if (worktrees.length > 0 && !entries.some(Boolean)) {
    throw refuse("its repository lists none of the project's worktrees, so it is another one. Pick the moved folder.")
  }
  return { project, directory, oldRepository, repository }
}

/** Reconnects the worktrees, and then rewrites the records. `alsoRecord` runs first in that one transaction. */
export async function followMove(
  db: Db,
  workspaces: Workspaces,
  move: Relocation,
  alsoRecord: () => void,
): Promise<Project> {
  const { project, directory, oldRepository, repository } = move
  const carried = db.workspaces.list(project.id).filter((it) => isWithin(project.directory, it.directory))
  const placeOf = (workspace: WorkspaceRecord): string =>
    join(directory, relative(project.directory, workspace.directory))
  if (repository) {
    // Git finds the worktrees that stayed by itself. It must be told of those that moved along inside the project.
    const inner = carried.filter(({ kind }) => kind === 'worktree').map(placeOf)
    const args = ['worktree', 'repair', '--', ...inner.filter((path) => existsSync(join(path, '.git')))]
    await aloneIn(repository, () => gitOn(repository, args))
  }
  await Promise.all(carried.map((workspace) => workspaces.get(workspace.id).stopTracking()))

  db.transaction(() => {
    alsoRecord()
    db.projects.save({ ...project, name: projectName(directory), directory }, repository)
    // Nothing proves that these are the files which the user trusted.
    db.projects.setTrusted(project.id, false)
    for (const workspace of carried) {
      const place = placeOf(workspace)
      if (db.workspaces.at(place)) throw cannotRelocate(project, directory, `${place} is another project's.`)
      const name = workspace.kind === 'local' ? basename(place) : workspace.name
      db.workspaces.update(workspace.id, { directory: place, name })
    }
    if (oldRepository && repository) db.workspaces.repoint(oldRepository, repository)
  })
  await syncWithGit(db, workspaces, project.id)
  return db.projects.get(project.id)
}
