import type { Workspace, WorktreeProgress } from '../../shared/projects.ts'
import type { WorktreesContext } from './context.ts'
import type { RunningTask } from './state.ts'

/** Long work on a worktree, as the code that does it sees it. */
export interface Task {
  readonly signal: AbortSignal
  /** Says what comes next. Throws once the work is cancelled. */
  step(text: string): void
  /** The last step, from which there is no way back. Throws if the work was cancelled before it. */
  finish(text: string): void
  /** Whether it was cancelled in time. */
  cancelled(): boolean
}

/** Runs `work` with its progress on show. `cancelTask` aborts its signal, and so does `outer`. */
export async function runTask<Result>(
  ctx: WorktreesContext,
  { id: workspaceId, projectId }: Workspace,
  action: WorktreeProgress['action'],
  outer: AbortSignal | undefined,
  work: (task: Task) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController()
  const signal = outer ? AbortSignal.any([stop.signal, outer]) : stop.signal
  const ended = Promise.withResolvers<void>()
  const running: RunningTask = {
    progress: { workspaceId, action, text: 'Starting', cancellable: true },
    cancel() {
      if (!signal.aborted) show('Cancelling', false)
      stop.abort()
      return ended.promise
    },
  }
  function announce(): void {
    const progress = latestTask(ctx, workspaceId)?.progress ?? null
    ctx.events.emit('workspace.progress', projectId, { workspaceId, progress })
  }
  function show(text: string, cancellable: boolean): void {
    signal.throwIfAborted()
    running.progress = { workspaceId, action, text, cancellable }
    announce()
  }

  let finishing = false
  const task: Task = {
    signal,
    step: (text) => show(text, true),
    finish(text) {
      show(text, false)
      finishing = true
    },
    cancelled: () => signal.aborted && !finishing,
  }

  ctx.worktrees.tasks.add(running)
  try {
    return await work(task)
  } finally {
    ctx.worktrees.tasks.delete(running)
    announce()
    ended.resolve()
  }
}

/** Cancels the work that a worktree shows, and waits for its end. False if there is none, or it is too late. */
export async function cancelTask(ctx: WorktreesContext, workspaceId: string): Promise<boolean> {
  const task = latestTask(ctx, workspaceId)
  if (!task?.progress.cancellable) return false
  await task.cancel()
  return true
}

/** One entry for each worktree that has work under way. */
export function listProgress(ctx: WorktreesContext): WorktreeProgress[] {
  return [...new Map(ctx.worktrees.tasks.values().map(({ progress }) => [progress.workspaceId, progress])).values()]
}

// A removal may begin while a creation or a start command still runs.
function latestTask(ctx: WorktreesContext, workspaceId: string): RunningTask | undefined {
  return [...ctx.worktrees.tasks].findLast(({ progress }) => progress.workspaceId === workspaceId)
}
