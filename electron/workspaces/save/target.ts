import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { messageOf, PleachError, type ErrorCode } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { getProjectRepository, listProjects } from '../../db/projects.ts'
import { findWorkspace, getOrigin, listWorkspaces } from '../../db/workspaces.ts'
import { locateInGit } from '../../git/locate.ts'
import { findEntry, listWorktrees, type ListedWorktree } from '../../git/worktree-list.ts'
import { canonical, isWithin } from '../../system/paths.ts'
import type { WorktreesContext } from '../context.ts'
import { addWorkspace, repositoryOf } from '../records.ts'

/** A worktree that may be removed or reset, as git and the disk have it now. */
export interface Target {
  readonly workspace: Workspace
  readonly repository: string
  /** Undefined once git has dropped it. */
  readonly listed: ListedWorktree | undefined
  readonly entry: string | null
  /** Git and the folder agree that this is the worktree. */
  readonly intact: boolean
  /** The folder is there, and is the worktree's rather than something that has taken its place. */
  readonly ownsFolder: boolean
}

export type Verb = 'remove' | 'reset'

const codes: Record<Verb, ErrorCode> = { remove: 'WorktreeRemoveFailedError', reset: 'WorktreeResetFailedError' }

/** `cause` is a sentence or two, or a failure from below. */
export function cannot(verb: Verb, directory: string, cause: unknown): PleachError {
  if (cause instanceof PleachError && cause.code === codes[verb]) return cause
  return new PleachError(codes[verb], `Cannot ${verb} ${directory}: ${messageOf(cause)}`, { cause })
}

/** The worktree at a path. Any folder that neither git nor Pleach's records know as one is refused. */
export async function findWorktree(ctx: WorktreesContext, verb: Verb, named: string): Promise<Workspace> {
  const directory = await canonical(named)
  const workspace = findWorkspace(ctx.db, directory) ?? (await adoptFromGit(ctx, directory))
  if (!workspace) {
    throw cannot(
      verb,
      directory,
      'it is not a worktree of an open project. "pleach worktree list" shows those that are.',
    )
  }
  if (workspace.kind === 'local') throw cannot(verb, directory, "it is the project's own checkout. Pick a worktree.")
  return workspace
}

/** Records a worktree that the user added with git since Pleach last looked. */
async function adoptFromGit(ctx: WorktreesContext, directory: string): Promise<Workspace | undefined> {
  for (const { id: projectId } of listProjects(ctx.db)) {
    const repository = getProjectRepository(ctx.db, projectId)
    if (!repository) continue
    const [, ...linked] = await ctx.worktrees.repositories.run(repository, () => listWorktrees(repository))
    const listed = linked.find((it) => it.directory === directory)
    if (!listed) continue
    const fields = { projectId, name: basename(directory), directory, branch: listed.branch }
    return findWorkspace(ctx.db, directory) ?? addWorkspace(ctx, { ...fields, kind: 'sandbox', status: 'ready' })
  }
  return undefined
}

/** Checks a worktree against git, and refuses one that must not be touched. */
export async function examine(ctx: WorktreesContext, verb: Verb, workspace: Workspace): Promise<Target> {
  const { directory } = workspace
  const refuse = (cause: string): PleachError => cannot(verb, directory, cause)
  if (workspace.status === 'removed') throw refuse('it has been removed already.')
  const repository = repositoryOf(ctx, workspace)
  if (!repository) throw refuse('its project no longer has a git repository. Delete the folder by hand.')

  const [all, entry] = await ctx.worktrees.repositories.run(repository, () =>
    Promise.all([listWorktrees(repository), findEntry(repository, directory)]),
  )
  const listed = all.find((it) => it.directory === directory)
  if (listed && listed === all[0]) throw refuse("it is the project's own checkout. Pick a worktree.")
  if (listed?.locked) throw refuse(`it is locked. If it may go, run: git worktree unlock "${directory}"`)

  const precious = [
    ctx.home.root,
    repository,
    ...[...all, ...listWorkspaces(ctx.db)].filter(isSeparate).map((it) => it.directory),
  ]
  const inner = precious.find((path) => path !== directory && isWithin(directory, path) && existsSync(path))
  if (inner) throw refuse(`it holds ${inner}, which would go with it. Move or remove that first.`)

  const location = entry && existsSync(join(directory, '.git')) ? await locateInGit(directory) : null
  const intact = location?.root === directory && location.repository === repository
  const ownsFolder = intact || (getOrigin(ctx.db, workspace.id) !== null && existsSync(directory))
  return { workspace, repository, listed, entry, intact, ownsFolder }
}

/** A submodule that was opened as a project is a part of its worktree, and no reason to refuse. */
function isSeparate(it: ListedWorktree | Workspace): boolean {
  return !('kind' in it) || it.kind === 'sandbox'
}
