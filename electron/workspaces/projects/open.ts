import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, relative, sep } from 'node:path'
import type { Opened } from '../../../shared/contract/projects.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Project } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { GitLocation } from '../../git/locate.ts'
import { branchOf } from '../../git/refs.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import { newId } from '../../system/ids.ts'
import { aloneIn } from '../../system/locks.ts'
import { canonical, isWithin } from '../../system/paths.ts'
import type { Workspaces } from '../workspaces.ts'
import { locate, upwardsFrom } from './locations.ts'
import { syncWithGit } from './sync.ts'

/** The canonical path of a folder that may be a project. */
export async function requireProjectFolder(named: string): Promise<string> {
  const directory = await canonical(named)
  if (!existsSync(directory) || !statSync(directory).isDirectory()) {
    throw new PleachError('NotFoundError', `Cannot open ${named}: there is no such folder. Check the path.`)
  }
  if (await isTooWide(directory)) {
    throw new PleachError(
      'RefusedError',
      `Cannot open ${directory}: Pleach backs up all of a project, and this is a whole home folder or disk. Open the project's own folder.`,
    )
  }
  return directory
}

/** The project and workspace that hold a folder. Both are recorded when they are new. */
export async function openDirectory(db: Db, workspaces: Workspaces, named: string): Promise<Opened> {
  const directory = await requireProjectFolder(named)
  const location = await locate(directory)
  // A home folder kept in git for its dotfiles does not make one project of everything in it.
  const inGit = location && !(location.root && (await isTooWide(location.root)))
  const { id } = inGit ? await workspaceInGit(db, workspaces, location) : workspaceInFolder(db, directory)
  await workspaces.get(id).claimPorts()
  const workspace = db.workspaces.get(id)

  db.projects.setOpen(workspace.projectId, true)
  const subfolder = isWithin(workspace.directory, directory) ? relative(workspace.directory, directory) : ''
  return { project: db.projects.get(workspace.projectId), workspace, subfolder: subfolder.replaceAll(sep, '/') }
}

export function projectName(directory: string): string {
  return basename(directory).replace(/(?<=.)\.git$/, '')
}

async function isTooWide(directory: string): Promise<boolean> {
  return dirname(directory) === directory || isWithin(directory, await canonical(homedir()))
}

function workspaceInFolder(db: Db, directory: string): WorkspaceRecord {
  for (const folder of upwardsFrom(directory)) {
    const known = db.workspaces.at(folder)
    if (known?.kind !== 'local') continue
    const project = db.projects.get(known.projectId)
    if (project.kind === 'folder') return known
    if (folder !== directory) continue
    record(db, { ...project, kind: 'folder' }, null)
    return db.workspaces.update(known.id, { branch: null })
  }
  retire(db, db.workspaces.at(directory))
  const project = record(db, { id: newId(), name: basename(directory), directory, kind: 'folder' }, null)
  const { id: projectId, name } = project
  return db.workspaces.add({ projectId, kind: 'local', name, directory, branch: null, status: 'ready' })
}

async function workspaceInGit(db: Db, workspaces: Workspaces, location: GitLocation): Promise<WorkspaceRecord> {
  const { root, repository } = location
  const known = root ? db.workspaces.at(root) : undefined
  if (known && db.workspaces.repositoryOf(known) === repository && known.status !== 'failed') {
    const isAway = ({ status, directory }: WorkspaceRecord): boolean => status === 'ready' && !existsSync(directory)
    // A worktree that git moved must be found before its last saved files are taken for its present ones.
    if (db.workspaces.list(known.projectId).some(isAway)) await syncWithGit(db, workspaces, known.projectId)
    return known
  }

  const project = await projectInGit(db, location)
  await syncWithGit(db, workspaces, project.id)
  if (!root) {
    const first = db.workspaces.list(project.id).find(({ status }) => status === 'ready')
    if (first) return first
    throw new PleachError(
      'RefusedError',
      `Cannot work in ${repository}: it is a bare repository with no worktree. Add one with "git worktree add", and open that.`,
    )
  }
  // Git cannot list a checkout that was moved by hand, or a primary one whose repository is kept elsewhere.
  const branch = await branchOf(root)
  const kind = location.linked ? 'worktree' : 'local'
  return (
    db.workspaces.at(root) ??
    db.workspaces.add({ projectId: project.id, kind, name: basename(root), directory: root, branch, status: 'ready' })
  )
}

async function projectInGit(db: Db, { root, repository, linked }: GitLocation): Promise<Project> {
  const [primary] = await aloneIn(repository, () => listWorktrees(repository))
  const directory = root && !linked ? root : (primary?.directory ?? repository)
  const here = root ? db.workspaces.at(root) : undefined
  if (here && db.workspaces.originOf(here.id)?.repository === repository) return db.projects.get(here.projectId)

  let project = db.projects.findByRepository(repository)
  if (!project) {
    // A folder that has since had `git init` keeps its sessions.
    const local = db.workspaces.at(directory)
    const id = local?.kind === 'local' && !db.projects.repositoryOf(local.projectId) ? local.projectId : newId()
    project = record(db, { id, name: projectName(directory), directory, kind: 'git' }, repository)
  } else if (root && !linked && project.directory !== root) {
    project = record(db, { ...project, name: basename(root), directory }, repository)
  }
  if (here?.projectId !== project.id) retire(db, here)
  return project
}

/** Drops the record of a workspace whose folder now holds something else. */
function retire(db: Db, workspace: WorkspaceRecord | undefined): void {
  if (workspace) db.workspaces.update(workspace.id, { status: 'removed' })
}

function record(db: Db, project: Omit<Project, 'trusted'>, repository: string | null): Project {
  db.projects.save(project, repository)
  return db.projects.get(project.id)
}
