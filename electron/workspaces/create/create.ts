import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import { getProject, getProjectRepository } from '../../db/projects.ts'
import { findWorkspace, getOrigin, getWorkspace, setOrigin } from '../../db/workspaces.ts'
import { branchNamedBy } from '../../git/base-branch.ts'
import { branchOf, headOf, resolveCommit } from '../../git/refs.ts'
import { gitOn, vouchFor, withoutGitLocation } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { WorktreesContext } from '../context.ts'
import { fillWorktree, type Filling } from './fill.ts'
import { deleteFolder } from '../../system/folders.ts'
import { findIncluded } from './include.ts'
import { isBranchFree, pickName } from './names.ts'
import { cancelTask, runTask } from '../progress.ts'
import { addWorkspace, changeWorkspace, repositoryOf } from '../records.ts'
import { deleteBranch } from '../save/remove.ts'
import { runStartCommands } from '../setup/setup.ts'
import { stockSpares } from './spares.ts'
import { standInRepository } from './stand-in.ts'

export interface WorktreeRequest {
  readonly projectId: string
  readonly name?: string
  /** An exact git branch name; by default `pleach/NAME`. */
  readonly branch?: string
  readonly base?: string
  readonly startCommand?: string
  readonly env?: Record<string, string>
  /** Start at this workspace's HEAD, and hold this snapshot's files. */
  readonly from?: { readonly workspaceId: string; readonly snapshot: SnapshotId }
  /** Whether the checkout hook and the start commands run. They do by default. */
  readonly setup?: boolean
}

/** Answers once git has registered the worktree. `worktree.ready` or `worktree.failed` follows. */
export async function createWorktree(ctx: WorktreesContext, request: WorktreeRequest): Promise<Workspace> {
  const { projectId, from, setup = true } = request
  const { repository, commit } = await startingPoint(ctx, request)
  const base = from ? await inheritedBase(ctx.db, from.workspaceId) : await branchNamedBy(repository, request.base)
  const env = withoutGitLocation(request.env ?? (await ctx.environment()))
  const source = from && getWorkspace(ctx.db, from.workspaceId).directory
  // Git walks the whole source for these, so it begins at once. A failure surfaces where they are copied.
  const included = findIncluded(ctx, { projectId, repository }, source && existsSync(source) ? source : undefined)
  void Promise.allSettled([included])
  const filling = { repository, commit, env, hook: setup, included, snapshot: from?.snapshot }
  const parent = ctx.home.worktrees(projectId)
  await mkdir(parent, { recursive: true })

  // Parallel `worktree add` calls race on the repository's files, so only the checkout runs outside the queue.
  return ctx.worktrees.repositories.run(repository, async () => {
    if (request.branch && !(await isBranchFree(repository, request.branch))) {
      throw cannotCreate(request.branch, 'that branch exists already. Pick another name.')
    }
    const { name, directory, branch } = await pickName(repository, parent, request)
    const gone = findWorkspace(ctx.db, directory)
    if (gone) changeWorkspace(ctx, gone.id, { status: 'removed' })
    const origin = { repository, branch, startCommand: request.startCommand ?? '', base }
    const workspace = addWorkspace(
      ctx,
      { projectId, kind: 'sandbox', name, directory, branch, status: 'creating' },
      origin,
    )
    const { id } = workspace
    vouchFor(directory)
    try {
      await gitOn(repository, ['worktree', 'add', '--no-checkout', '--no-track', '-b', branch, directory, commit])
    } catch (error) {
      await takeBack(ctx, workspace)
      changeWorkspace(ctx, id, { status: 'removed' })
      throw cannotCreate(name, messageOf(error))
    }
    const work = ctx.worktrees.start('setup', id, async (signal) => {
      if (!(await fillOrFail(ctx, workspace, filling, signal))) return
      if (setup) await runStartCommands(ctx, id, env, signal)
      if (signal.aborted) return
      // Scanned ahead, so that its first turn or its removal need not wait.
      await ctx.snapshots.tracker(workspace)
      stockSpares(ctx, projectId)
    })
    ctx.background(`Creating the worktree ${name}`, work)
    return workspace
  })
}

/** Answers once the files are there and the start commands have ended, well or not. `cancel` cancels that work. */
export async function whenReady(ctx: WorktreesContext, workspaceId: string, cancel?: AbortSignal): Promise<Workspace> {
  try {
    await unlessAborted(Promise.resolve(ctx.worktrees.ended('setup', workspaceId)), cancel)
  } catch (error) {
    if (!cancel?.aborted) throw error
    await cancelTask(ctx, workspaceId)
  }
  const workspace = getWorkspace(ctx.db, workspaceId)
  if (workspace.status === 'ready') return workspace
  const message = workspace.message ?? `The worktree ${workspace.name} is ${workspace.status}. Create another.`
  throw new PleachError('WorktreeCreateFailedError', message)
}

export function announceReady(ctx: WorktreesContext, { id, projectId, name, directory, branch }: Workspace): void {
  ctx.events.emit('worktree.ready', projectId, { workspaceId: id, name, directory, branch: branch ?? '' })
}

/** Ends a creation as failed, and leaves no folder or branch of it. */
export async function failCreation(ctx: WorktreesContext, workspace: Workspace, cause: string): Promise<void> {
  const { id, projectId, name, directory } = workspace
  const { message } = cannotCreate(name, cause)
  try {
    await ctx.worktrees.repositories.run(repositoryOf(ctx, workspace) ?? '', () => takeBack(ctx, workspace))
  } finally {
    changeWorkspace(ctx, id, { status: 'failed', branch: null, message })
    ctx.events.emit('worktree.failed', projectId, { workspaceId: id, name, directory, message })
  }
}

function cannotCreate(name: string, cause: string): PleachError {
  return new PleachError('WorktreeCreateFailedError', `Cannot create the worktree ${name}: ${cause}`)
}

async function startingPoint(
  ctx: WorktreesContext,
  request: WorktreeRequest,
): Promise<{ repository: string; commit: string }> {
  const { projectId, from, base = 'HEAD' } = request
  const project = getProject(ctx.db, projectId)
  const source = from && getWorkspace(ctx.db, from.workspaceId)
  const repository = source ? repositoryOf(ctx, source) : getProjectRepository(ctx.db, projectId)
  const sourceHead = repository && source && existsSync(source.directory) ? await headOf(source.directory) : null
  const commit = sourceHead ?? (repository && (await resolveCommit(repository, base)))
  if (repository && commit) return { repository, commit }

  if (from) {
    const standIn = await standInRepository(ctx, projectId)
    return { repository: standIn, commit: (await gitOn(standIn, ['rev-parse', 'HEAD'])).stdout.trim() }
  }
  if (!repository) {
    const message = `Cannot create a worktree of ${project.directory}: it is not a git repository. Run "git init" and commit first.`
    throw new PleachError('WorktreeNotGitError', message)
  }
  const cause =
    base === 'HEAD' ? 'it has no commit yet. Commit first.' : `"${base}" names no commit. Pick a branch or a tag.`
  throw cannotCreate(`of ${project.name}`, cause)
}

async function inheritedBase(db: Db, parentId: string): Promise<string | undefined> {
  const origin = getOrigin(db, parentId)
  if (origin) return origin.base
  const { directory, projectId } = getWorkspace(db, parentId)
  const isCheckout = getProjectRepository(db, projectId) !== null && existsSync(directory)
  return (isCheckout && (await branchOf(directory))) || undefined
}

function fillOrFail(
  ctx: WorktreesContext,
  workspace: Workspace,
  filling: Filling,
  stopped: AbortSignal,
): Promise<boolean> {
  return runTask(ctx, workspace, 'create', stopped, async (task) => {
    try {
      const warnings = await fillWorktree(ctx, workspace, filling, task)
      announceReady(ctx, changeWorkspace(ctx, workspace.id, { status: 'ready', message: warnings.join('\n') || null }))
      return true
    } catch (error) {
      if (stopped.aborted) await failCreation(ctx, workspace, 'it was stopped before its files were there.')
      else if (!task.signal.aborted) await failCreation(ctx, workspace, messageOf(error))
      else {
        await failCreation(ctx, workspace, 'it was cancelled.')
        // Whoever cancelled knows why, so no row stays in the list to say it.
        changeWorkspace(ctx, workspace.id, { status: 'removed' })
      }
      return false
    }
  })
}

/** Deletes without saving: nobody has been given the folder yet. Runs in the repository's queue. */
async function takeBack(ctx: WorktreesContext, { id, directory }: Workspace): Promise<void> {
  const origin = getOrigin(ctx.db, id)
  if (!origin?.branch) return
  const { repository, branch } = origin
  await ctx.snapshots.release(directory)
  await deleteFolder(directory)
  const entry = await findEntry(repository, directory)
  if (entry) await deleteFolder(entry)
  const tip = existsSync(repository) && (await resolveCommit(repository, `refs/heads/${branch}`))
  if (tip) await deleteBranch(repository, branch, tip)
  // The name is free again, and a later branch of that name is not this worktree's.
  setOrigin(ctx.db, id, { ...origin, branch: null })
}
