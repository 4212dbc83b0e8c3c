import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { findWorkspace, freePort, getOrigin, getWorkspace, setRestored, wasLastRestored } from '../../db/workspaces.ts'
import { resetHard } from '../../git/checkout.ts'
import { branchOf } from '../../git/refs.ts'
import { git, gitOn, vouchFor, withoutGitLocation } from '../../git/run.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { writeChanges } from '../../snapshots/writer/write.ts'
import type { WorktreesContext } from '../context.ts'
import { fillSubmodules } from '../create/fill.ts'
import { moveContents } from '../../system/folders.ts'
import { beginStep, endSteps, type Pending } from './pending.ts'
import { stopProcesses } from '../setup/processes.ts'
import { runTask } from '../progress.ts'
import { changeWorkspace } from '../records.ts'
import { clearToTrash } from './reset.ts'
import { restoreBranches } from './restore-branches.ts'
import { whileNobodyWrites } from './save-first.ts'
import { saveWorktree, type SavedWorktree } from './saved.ts'
import { examine } from './target.ts'
import { deleteFromTrash, trashOf } from './trash.ts'

type Restoring = Extract<Pending, { step: 'clear' | 'register' | 'refill' }>

/** What git has just written for the new entry, and logs that may name commits collected since. */
const freshInEntry = ['HEAD', 'commondir', 'gitdir', 'locked', 'logs', 'reftable']

/** Undoes a removal or a reset. The workspace keeps its id. Undoing a reset first saves the present, and tells `onSaved`. */
export async function restoreWorktree(
  ctx: WorktreesContext,
  saved: SavedWorktree,
  onSaved?: (present: SavedWorktree) => void,
): Promise<void> {
  await ctx.worktrees.lives.run(saved.workspaceId, async () => {
    const workspace = getWorkspace(ctx.db, saved.workspaceId)
    const { id, directory, status } = workspace
    const begin = (pending: Restoring): Promise<void> =>
      runTask(ctx, workspace, 'restore', undefined, async (task) => {
        task.finish('Putting its files back')
        await ctx.worktrees.folders.run('trash', async () => beginStep(ctx, pending))
        await finishRestoring(ctx, pending)
      })

    if (status !== 'removed' && wasLastRestored(ctx.db, id, saved.id)) return
    if (saved.kind === 'reset') {
      if (status === 'removed') throw inTheWay(directory, 'it has been removed since. Undo its removal first.')
      const target = await examine(ctx, 'reset', workspace)
      if (!target.intact) throw inTheWay(directory, 'its folder or its git entry is gone. Put that back first.')
      await stopProcesses(ctx, workspace)
      await whileNobodyWrites(ctx, target, undefined, async () => {
        const present = await saveWorktree(ctx, target, 'reset')
        onSaved?.(present)
        await begin({ step: 'clear', saved, present })
      })
      return
    }
    // The removal failed before it took anything.
    if (status === 'ready') return
    if (status === 'removed' && (existsSync(directory) || findWorkspace(ctx.db, directory))) {
      throw inTheWay(directory, 'something else has that folder now. Remove or move it, then undo again.')
    }
    await begin({ step: 'register', saved })
  })
}

function inTheWay(directory: string, cause: string): PleachError {
  return new PleachError('RefusedError', `Cannot bring back ${directory}: ${cause}`)
}

export async function finishRestoring(ctx: WorktreesContext, pending: Restoring): Promise<void> {
  const { saved } = pending
  const { id, directory, status, port } = getWorkspace(ctx.db, saved.workspaceId)
  if (status === 'removed') changeWorkspace(ctx, id, { status: 'creating', port: freePort(ctx.db, port) })
  if (getOrigin(ctx.db, id)) vouchFor(directory)
  try {
    if (pending.step === 'register') await register(ctx, saved, directory)
    if (pending.step === 'clear') await clear(ctx, saved, pending.present, directory)
    beginStep(ctx, { step: 'refill', saved })
    const message = await refill(ctx, saved)
    const branch = saved.keeper ? await branchOf(directory) : null
    ctx.db.transaction(() => {
      changeWorkspace(ctx, id, { status: saved.keeper ? 'ready' : 'failed', branch, message })
      setRestored(ctx.db, id, saved.id)
      endSteps(ctx, saved)
    })
  } catch (error) {
    const message = `Cannot bring back ${directory}: ${messageOf(error)}\nWhat was saved is still kept, so undo again once that is mended.`
    changeWorkspace(ctx, id, saved.kind === 'remove' ? { status: 'failed', message } : { message })
    endSteps(ctx, saved)
    throw new PleachError('WorktreeCreateFailedError', message, { cause: error })
  }
  await deleteFromTrash(ctx, saved.trash)
}

async function register(ctx: WorktreesContext, saved: SavedWorktree, directory: string): Promise<void> {
  const { repository, keeper } = saved
  if (!keeper) return
  await ctx.worktrees.repositories.run(repository, async () => {
    if (!existsSync(join(directory, '.git'))) {
      await gitOn(repository, ['worktree', 'add', '--force', '--no-checkout', '--detach', directory, keeper])
    }
    await restoreBranches(ctx, saved, directory)
  })
}

async function clear(
  ctx: WorktreesContext,
  saved: SavedWorktree,
  present: SavedWorktree,
  directory: string,
): Promise<void> {
  await clearToTrash(ctx, present)
  await ctx.worktrees.repositories.run(saved.repository, () => restoreBranches(ctx, saved, directory))
  await checkOutHead(saved, directory)
  for (const { path, head, branch } of saved.submodules) {
    const folder = join(directory, path)
    if (!head || !existsSync(join(folder, '.git'))) continue
    const tip =
      branch && (await git(folder, ['rev-parse', '-q', '--verify', `refs/heads/${branch}`], { expect: [0, 1] }))
    await git(folder, ['checkout', '--quiet', '--force', tip && tip.stdout.trim() === head ? branch : head, '--'])
  }
}

async function checkOutHead(saved: SavedWorktree, directory: string): Promise<void> {
  if (saved.head) await resetHard(directory, saved.head)
}

/** Answers with a warning, if something could not come back. */
async function refill(ctx: WorktreesContext, saved: SavedWorktree): Promise<string | null> {
  const workspace = getWorkspace(ctx.db, saved.workspaceId)
  const { directory } = workspace
  const trash = trashOf(ctx, saved)
  const hasFiles = existsSync(trash.files)
  if (hasFiles) await moveContents(trash.files, directory, saved.keeper ? ['.git'] : [])
  const entry = saved.keeper && (await findEntry(saved.repository, directory))
  if (!entry) return 'Git had nothing of this worktree when it was removed.'

  const hasIndex = existsSync(join(trash.git, 'index'))
  const expired = saved.hadFiles && !hasFiles && !existsSync(trash.git)
  const warnings = expired ? ['Its ignored folders and oversized files had left the trash. Run its set-up again.'] : []
  if (existsSync(trash.git)) await moveContents(trash.git, entry, [...freshInEntry, 'index'])
  // A removed folder comes back whole from the trash; in every other case the snapshot has the last word.
  if (saved.kind === 'reset' || !hasFiles) {
    if (saved.kind === 'remove') {
      await checkOutHead(saved, directory)
      const env = withoutGitLocation(await ctx.environment())
      warnings.push(...(await fillSubmodules(ctx, saved.repository, directory, { env, init: true })))
    }
    await restoreIndex(saved, directory, hasIndex ? { trash: trash.git, entry } : null)
    if (saved.snapshot) {
      const tracker = await ctx.snapshots.tracker(workspace)
      await tracker.verify()
      const changes = await tracker.store.diff(await tracker.snapshot(), saved.snapshot)
      const { skipped } = await writeChanges(tracker.store, directory, changes)
      warnings.push(...skipped.map(({ path, reason }) => `${path} was left as it is: ${reason}`))
    }
  } else {
    await restoreIndex(saved, directory, hasIndex ? { trash: trash.git, entry } : null)
  }
  return warnings.join('\n') || null
}

async function restoreIndex(
  saved: SavedWorktree,
  directory: string,
  kept: { trash: string; entry: string } | null,
): Promise<void> {
  // The file itself also knows of conflicts, and of files that were only announced with `add -N`.
  if (kept) await moveContents(kept.trash, kept.entry, freshInEntry)
  else await git(directory, ['read-tree', saved.staged ?? saved.head ?? '--empty'])
}
