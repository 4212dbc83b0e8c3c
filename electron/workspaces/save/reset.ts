import { join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { getProjectRepository } from '../../db/projects.ts'
import { getOrigin, getWorkspace } from '../../db/workspaces.ts'
import { resetHard } from '../../git/checkout.ts'
import { fetchLatest, findBaseBranch } from '../../git/base-branch.ts'
import { git, withoutGitLocation } from '../../git/run.ts'
import { readStatus } from '../../git/status.ts'
import { hasSubmodules, initSubmodules, listSubmodules, updateSubmodules } from '../../git/submodules.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { WorktreesContext } from '../context.ts'
import { announceReady } from '../create/create.ts'
import { runCheckoutHook } from '../create/fill.ts'
import { copyIncluded, findIncluded } from '../create/include.ts'
import { beginStep, endSteps } from './pending.ts'
import { stopProcesses } from '../setup/processes.ts'
import type { Task } from '../progress.ts'
import { changeWorkspace } from '../records.ts'
import { backUpAhead, runDestructive, saveForGood, whileNobodyWrites, type SaveOptions } from './save-first.ts'
import type { SavedWorktree } from './saved.ts'
import { setAsideChanges, setAsideGitState, setAsideUntracked } from './set-aside.ts'
import { startSetup } from '../setup/setup.ts'
import { cannot, examine, findWorktree, type Target } from './target.ts'
import { trashOf } from './trash.ts'

/** Saves a worktree, and then makes it a fresh checkout of its base. Start commands follow. */
export async function resetWorktree(
  ctx: WorktreesContext,
  directory: string,
  options: SaveOptions & { readonly env?: Record<string, string> },
): Promise<void> {
  const workspace = await findWorktree(ctx, 'reset', directory)
  const env = withoutGitLocation(options.env ?? (await ctx.environment()))
  await runDestructive(ctx, 'reset', workspace, options.signal, async (task) => {
    const found = await examineForReset(ctx, workspace.id)
    const commit = await fetchBase(ctx, found, env, task)
    // A list that cannot be read must stop the reset before it takes anything.
    await findIncluded(ctx, { projectId: workspace.projectId, repository: found.repository })
    await backUpAhead(ctx, found, task)
    task.step('Stopping its processes')
    await options.vacate?.(workspace)
    await ctx.worktrees.lives.run(workspace.id, async () => {
      const target = await examineForReset(ctx, workspace.id)
      await stopProcesses(ctx, workspace)
      await whileNobodyWrites(ctx, target, task.signal, async () => {
        const saved = await saveForGood(ctx, target, 'reset', task)
        ctx.db.transaction(() => {
          options.onSaved(saved)
          beginStep(ctx, { step: 'reset', saved, target: commit })
        })
        await finishReset(ctx, saved, commit, env)
      })
      startSetup(ctx, workspace, env)
    })
  })
}

async function examineForReset(ctx: WorktreesContext, id: string): Promise<Target> {
  const workspace = getWorkspace(ctx.db, id)
  const target = await examine(ctx, 'reset', workspace)
  if (workspace.status === 'creating') throw new Error('it is still being created. Wait until it is ready.')
  if (!target.intact) throw new Error('its folder or its git entry is gone. Remove it, and create another.')
  if (target.repository !== getProjectRepository(ctx.db, workspace.projectId)) {
    throw new Error('its project had no git commit to start it from. Remove it, and create another.')
  }
  return target
}

/** The latest commit of the branch that a worktree was started from. */
async function fetchBase(
  ctx: WorktreesContext,
  { workspace, repository }: Target,
  env: Record<string, string>,
  task: Task,
): Promise<string> {
  const base = await findBaseBranch(repository, getOrigin(ctx.db, workspace.id)?.base)
  if (base?.remote) task.step(`Fetching ${base.remote}/${base.name}`)
  // Two fetches of one ref would fail on its lock.
  const fetching = ctx.worktrees.repositories.run(`fetch ${repository}`, () =>
    fetchLatest(repository, base, env, task.signal),
  )
  return unlessAborted(fetching, task.signal)
}

export async function finishReset(
  ctx: WorktreesContext,
  saved: SavedWorktree,
  commit: string,
  env: Record<string, string>,
): Promise<void> {
  const workspace = getWorkspace(ctx.db, saved.workspaceId)
  const { id, projectId, directory } = workspace
  const trash = trashOf(ctx, saved)
  try {
    await clearToTrash(ctx, saved)
    await resetHard(directory, commit, { env })
    if (hasSubmodules(directory)) {
      await ctx.worktrees.repositories.run(saved.repository, () => initSubmodules(directory))
      await updateSubmodules(directory, env)
    }
    await clean(directory, trash.files)
    await expectNoChanges(workspace)
    const warning = await runCheckoutHook(directory, commit, env)
    await copyIncluded(await findIncluded(ctx, { projectId, repository: saved.repository }), directory)
    announceReady(ctx, changeWorkspace(ctx, id, { status: 'ready', setup: 'none', message: warning }))
  } catch (error) {
    const failure = cannot('reset', directory, `${messageOf(error)}\nIts work is saved: undo the reset to get it back.`)
    changeWorkspace(ctx, id, { message: failure.message })
    throw failure
  } finally {
    endSteps(ctx, saved)
  }
}

/** Moves all that is not committed to the saved worktree's entry in the trash. */
export async function clearToTrash(ctx: WorktreesContext, saved: SavedWorktree): Promise<void> {
  const { directory } = getWorkspace(ctx.db, saved.workspaceId)
  const trash = trashOf(ctx, saved)
  const entry = await findEntry(saved.repository, directory)
  // Without its entry, git would act on whatever repository lies above the folder.
  if (!entry) throw new Error('git no longer lists it.')
  await setAsideGitState(entry, trash.git)
  await setAsideChanges(directory, trash.files)
}

/** Each pass first takes directly what git would delete or has failed to: a reset can leave a submodule untracked. */
async function clean(directory: string, trash: string): Promise<void> {
  for (const expect of [[0, 1], [0]]) {
    await setAsideUntracked(directory, trash)
    let failed = false
    for (const path of ['', ...(await listSubmodules(directory))]) {
      const { exitCode } = await git(join(directory, path), ['clean', '-ffdxq'], { expect })
      failed ||= exitCode !== 0
    }
    if (!failed) return
  }
}

async function expectNoChanges({ directory }: Workspace): Promise<void> {
  const left = (await readStatus(directory, { allSubmodules: true })).map(({ path }) => path)
  if (left.length > 0) throw new Error(`git still sees changes in ${left.slice(0, 10).join(', ')}.`)
}
