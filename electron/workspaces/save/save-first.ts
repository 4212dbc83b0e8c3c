import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { WorktreesContext } from '../context.ts'
import { runTask, type Task } from '../progress.ts'
import { forgetSaved, saveWorktree, type SavedWorktree } from './saved.ts'
import { cannot, type Target, type Verb } from './target.ts'
import { emptyOldTrash } from './trash.ts'

/** What the caller of a removal or a reset adds to it. */
export interface SaveOptions {
  /** Runs when all is saved and nothing is destroyed yet, in the transaction that begins the destruction. */
  readonly onSaved: (saved: SavedWorktree) => void
  /** Ends the turns and terminals in the worktree. It runs after all that is slow or may be refused. */
  readonly vacate?: (workspace: Workspace) => Promise<void>
  /** Cancels the work until its destruction begins. */
  readonly signal?: AbortSignal
}

/** Runs a removal or a reset as a task, and names its failure. */
export async function runDestructive(
  ctx: WorktreesContext,
  verb: Verb,
  workspace: Workspace,
  signal: AbortSignal | undefined,
  work: (task: Task) => Promise<void>,
): Promise<void> {
  await runTask(ctx, workspace, verb, signal, async (task) => {
    try {
      await work(task)
    } catch (error) {
      if (!task.cancelled()) throw cannot(verb, workspace.directory, error)
      const noun = verb === 'remove' ? 'removal' : 'reset'
      throw new PleachError(
        'CancelledError',
        `The ${noun} of ${workspace.name} was cancelled. Its files are as they were.`,
      )
    }
  })
  ctx.background('Emptying old trash', emptyOldTrash(ctx))
}

/** The slow part of saving, done while everything in the worktree still runs, so that a cancel disturbs nothing. */
export async function backUpAhead(ctx: WorktreesContext, { workspace, intact }: Target, task: Task): Promise<void> {
  task.step('Saving its files')
  if (!intact || workspace.status !== 'ready') return
  const tracker = await ctx.snapshots.tracker(workspace)
  // Its files may be changing. A failure that lasts is reported by the save itself.
  await unlessAborted(Promise.allSettled([tracker.snapshot()]), task.signal)
}

/** Saves a worktree, and passes the point of no return. A save that was cancelled is dropped again. */
export async function saveForGood(
  ctx: WorktreesContext,
  target: Target,
  verb: Verb,
  task: Task,
): Promise<SavedWorktree> {
  task.step('Saving its commits and changes')
  const saved = await saveWorktree(ctx, target, verb)
  if (task.signal.aborted) await forgetSaved(ctx, saved)
  task.finish('Finishing')
  return saved
}

/** Holds the workspace's one writer's lock for the length of `work`. */
export async function whileNobodyWrites(
  ctx: WorktreesContext,
  { workspace, intact }: Target,
  signal: AbortSignal | undefined,
  work: () => Promise<void>,
): Promise<void> {
  if (!intact) return work()
  const tracker = await ctx.snapshots.tracker(workspace)
  const release = await tracker.lock(signal)
  await work().finally(release)
}
