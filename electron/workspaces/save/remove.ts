import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { resolveCommit } from '../../git/refs.ts'
import { gitOn } from '../../git/run.ts'
import { findEntry, listWorktrees } from '../../git/worktree-list.ts'
import { newId } from '../../system/ids.ts'
import type { WorktreesContext } from '../context.ts'
import { move } from '../../system/folders.ts'
import { beginStep, endSteps } from './pending.ts'
import { stopProcesses } from '../setup/processes.ts'
import type { Task } from '../progress.ts'
import { changeWorkspace } from '../records.ts'
import { backUpAhead, runDestructive, saveForGood, whileNobodyWrites, type SaveOptions } from './save-first.ts'
import type { SavedWorktree } from './saved.ts'
import { examine, findWorktree, type Target } from './target.ts'
import { trashOf } from './trash.ts'

/** Saves a worktree, and only then moves it to the trash. */
export async function removeWorktree(ctx: WorktreesContext, directory: string, options: SaveOptions): Promise<void> {
  const workspace = await findWorktree(ctx, 'remove', directory)
  const { id } = workspace
  await runDestructive(ctx, 'remove', workspace, options.signal, async (task) => {
    await backUpAhead(ctx, await examine(ctx, 'remove', workspace), task)
    task.step('Stopping its processes')
    await options.vacate?.(workspace)
    await ctx.worktrees.lives.run(id, async () => {
      let target = await examine(ctx, 'remove', getWorkspace(ctx.db, id))
      await stopProcesses(ctx, target.workspace)
      // Stopping a creation takes its folder and branch away.
      if (target.workspace.status === 'creating') target = await examine(ctx, 'remove', getWorkspace(ctx.db, id))
      await whileNobodyWrites(ctx, target, task.signal, () => saveAndRemove(ctx, target, task, options.onSaved))
    })
  })
}

async function saveAndRemove(
  ctx: WorktreesContext,
  target: Target,
  task: Task,
  onSaved: SaveOptions['onSaved'],
): Promise<void> {
  const { id, status } = target.workspace
  changeWorkspace(ctx, id, { status: 'removing' })
  try {
    const saved = await saveForGood(ctx, target, 'remove', task)
    ctx.db.transaction(() => {
      onSaved(saved)
      beginStep(ctx, { step: 'remove', saved })
    })
    await finishRemoval(ctx, saved)
  } finally {
    if (getWorkspace(ctx.db, id).status === 'removing') changeWorkspace(ctx, id, { status })
  }
}

export async function finishRemoval(ctx: WorktreesContext, saved: SavedWorktree): Promise<void> {
  const { id, directory } = getWorkspace(ctx.db, saved.workspaceId)
  const { repository, ownBranch } = saved
  const trash = trashOf(ctx, saved)
  let leftBehind: unknown
  try {
    await ctx.snapshots.release(directory)
    if (saved.hadFiles && existsSync(directory)) await moveToTrash(directory, trash.files)
  } catch (error) {
    // Across disks the copy may be whole while the original is half deleted; then only the trash has the worktree.
    if (existsSync(trash.files)) leftBehind = error
    else {
      endSteps(ctx, saved)
      throw new Error(`${messageOf(error)}. It is still there: close what uses it, or mend its permissions.`, {
        cause: error,
      })
    }
  }
  try {
    await ctx.worktrees.repositories.run(repository, async () => {
      // This prunes one entry. `git worktree prune` would also drop the user's worktrees on unmounted disks.
      const entry = await findEntry(repository, directory)
      if (entry) await moveToTrash(entry, trash.git)
      if (ownBranch) await deleteBranch(repository, ownBranch.name, ownBranch.tip)
    })
  } finally {
    // With its files in the trash the worktree is removed, whatever git has to say about the rest.
    ctx.db.transaction(() => {
      changeWorkspace(ctx, id, { status: 'removed', message: null })
      endSteps(ctx, saved)
    })
    ctx.worktrees.logs.delete(id)
  }
  if (leftBehind)
    throw new Error(`it is in the trash, but its folder must be deleted by hand. ${messageOf(leftBehind)}`)
}

async function moveToTrash(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true })
  // After a crash the name may be taken, and the first to arrive is the one that was saved.
  await move(from, existsSync(to) ? `${to}-${newId()}` : to)
}

/** Leaves a branch that has moved on from `tip`, or that some other worktree has checked out. */
export async function deleteBranch(repository: string, branch: string, tip: string): Promise<void> {
  const [now, listed] = await Promise.all([
    resolveCommit(repository, `refs/heads/${branch}`),
    listWorktrees(repository),
  ])
  if (now !== tip || listed.some((it) => it.branch === branch)) return
  await gitOn(repository, ['branch', '--quiet', '-D', '--', branch])
}
