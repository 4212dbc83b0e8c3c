import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, relative, sep } from 'node:path'
import type { Opened } from '../../../shared/contract/projects.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Project, Workspace } from '../../../shared/projects.ts'
import {
  findProjectByRepository,
  getProject,
  getProjectRepository,
  saveProject,
  setProjectOpen,
} from '../../db/projects.ts'
import { findWorkspace, getOrigin, listWorkspaces } from '../../db/workspaces.ts'
import type { GitLocation } from '../../git/locate.ts'
import { branchOf } from '../../git/refs.ts'
import { listWorktrees } from '../../git/worktree-list.ts'
import { newId } from '../../system/ids.ts'
import { canonical, isWithin } from '../../system/paths.ts'
import type { WorktreesContext } from '../context.ts'
import { locate, upwardsFrom } from './locations.ts'
import { addWorkspace, announceProject, changeWorkspace, repositoryOf } from '../records.ts'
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
export async function openDirectory(ctx: WorktreesContext, named: string): Promise<Opened> {
  const directory = await requireProjectFolder(named)
  const location = await locate(ctx.worktrees, directory)
  // A home folder kept in git for its dotfiles does not make one project of everything in it.
  const inGit = location && !(location.root && (await isTooWide(location.root)))
  const workspace = inGit ? await workspaceInGit(ctx, location) : workspaceInFolder(ctx, directory)

  if (setProjectOpen(ctx.db, workspace.projectId, true)) announceProject(ctx, workspace.projectId)
  return {
    project: getProject(ctx.db, workspace.projectId),
    workspace,
    subfolder: isWithin(workspace.directory, directory)
      ? relative(workspace.directory, directory).replaceAll(sep, '/')
      : '',
  }
}

async function isTooWide(directory: string): Promise<boolean> {
  return dirname(directory) === directory || isWithin(directory, await canonical(homedir()))
}

function workspaceInFolder(ctx: WorktreesContext, directory: string): Workspace {
  for (const folder of upwardsFrom(directory)) {
    const known = findWorkspace(ctx.db, folder)
    if (known?.kind !== 'local') continue
    const project = getProject(ctx.db, known.projectId)
    if (project.kind === 'folder') return known
    if (folder !== directory) continue
    record(ctx, { ...project, kind: 'folder' }, null)
    return changeWorkspace(ctx, known.id, { branch: null })
  }
  retire(ctx, findWorkspace(ctx.db, directory))
  const project = record(ctx, { id: newId(), name: basename(directory), directory, kind: 'folder' }, null)
  const { id: projectId, name } = project
  return addWorkspace(ctx, { projectId, kind: 'local', name, directory, branch: null, status: 'ready' })
}

async function workspaceInGit(ctx: WorktreesContext, location: GitLocation): Promise<Workspace> {
  const { root, repository } = location
  const known = root ? findWorkspace(ctx.db, root) : undefined
  if (known && repositoryOf(ctx, known) === repository && known.status !== 'failed') {
    const isAway = ({ status, directory }: Workspace): boolean => status === 'ready' && !existsSync(directory)
    // A worktree that git moved must be found before its last saved files are taken for its present ones.
    if (listWorkspaces(ctx.db, known.projectId).some(isAway)) await syncWithGit(ctx, known.projectId)
    return known
  }

  const project = await projectInGit(ctx, location)
  await syncWithGit(ctx, project.id)
  if (!root) {
    const first = listWorkspaces(ctx.db, project.id).find(({ status }) => status === 'ready')
    if (first) return first
    throw new PleachError(
      'RefusedError',
      `Cannot work in ${repository}: it is a bare repository with no worktree. Add one with "git worktree add", and open that.`,
    )
  }
  // Git cannot list a checkout that was moved by hand, or a primary one whose repository is kept elsewhere.
  const branch = await branchOf(root)
  const kind = location.linked ? 'sandbox' : 'local'
  return (
    findWorkspace(ctx.db, root) ??
    addWorkspace(ctx, { projectId: project.id, kind, name: basename(root), directory: root, branch, status: 'ready' })
  )
}

async function projectInGit(ctx: WorktreesContext, { root, repository, linked }: GitLocation): Promise<Project> {
  const [primary] = await ctx.worktrees.repositories.run(repository, () => listWorktrees(repository))
  const directory = root && !linked ? root : (primary?.directory ?? repository)
  const here = root ? findWorkspace(ctx.db, root) : undefined
  if (here && getOrigin(ctx.db, here.id)?.repository === repository) return getProject(ctx.db, here.projectId)

  let project = findProjectByRepository(ctx.db, repository)
  if (!project) {
    // A folder that has since had `git init` keeps its sessions.
    const local = findWorkspace(ctx.db, directory)
    const id = local?.kind === 'local' && !getProjectRepository(ctx.db, local.projectId) ? local.projectId : newId()
    const name = basename(directory).replace(/(?<=.)\.git$/, '')
    project = record(ctx, { id, name, directory, kind: 'git' }, repository)
  } else if (root && !linked && project.directory !== root) {
    project = record(ctx, { ...project, name: basename(root), directory }, repository)
  }
  if (here?.projectId !== project.id) retire(ctx, here)
  return project
}

/** Drops the record of a workspace whose folder now holds something else. */
function retire(ctx: WorktreesContext, workspace: Workspace | undefined): void {
  if (workspace) changeWorkspace(ctx, workspace.id, { status: 'removed' })
}

function record(ctx: WorktreesContext, project: Omit<Project, 'trusted'>, repository: string | null): Project {
  saveProject(ctx.db, project, repository)
  return announceProject(ctx, project.id)
}
