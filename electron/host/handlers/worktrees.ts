import { getOrigin, getWorkspace, listWorkspaces } from '../../db/workspaces.ts'
import { removeWorktreeUndoably, resetWorktreeUndoably } from '../../sessions/branches/worktree-operations.ts'
import { logOf } from '../../workspaces/setup/command-log.ts'
import { createWorktree, whenReady } from '../../workspaces/create/create.ts'
import { inspectWorktree } from '../../workspaces/save/inspect.ts'
import { cancelTask } from '../../workspaces/progress.ts'
import { startRun } from '../../workspaces/setup/run-command.ts'
import { expectSetUp, retrySetup } from '../../workspaces/setup/setup.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { findWorktree } from '../../workspaces/save/target.ts'
import { implementer } from '../implementer.ts'

export const worktrees = {
  create: implementer.worktrees.create.handler(async ({ input, context, signal }) => {
    const workspace = await createWorktree(context, input)
    return input.wait ? expectSetUp(await whenReady(context, workspace.id, signal)) : workspace
  }),
  list: implementer.worktrees.list.handler(async ({ input, context }) => {
    await syncWithGit(context, input.projectId)
    return listWorkspaces(context.db, input.projectId).filter(({ kind }) => kind === 'sandbox')
  }),
  inspect: implementer.worktrees.inspect.handler(({ input, context }) => inspectWorktree(context, input.workspaceId)),
  remove: implementer.worktrees.remove.handler(({ input, context, signal }) =>
    removeWorktreeUndoably(context, {
      ...input,
      signal,
      vacate: ({ directory }) => context.terminals.closeIn(directory),
    }),
  ),
  reset: implementer.worktrees.reset.handler(async ({ input, context, signal }) => {
    const { id, directory } = await findWorktree(context, 'reset', input.directory)
    const vacate = (): Promise<void> => context.terminals.closeIn(directory)
    const result = await resetWorktreeUndoably(context, { ...input, signal, vacate })
    if (input.wait) expectSetUp(await whenReady(context, id, signal))
    return result
  }),
  cancel: implementer.worktrees.cancel.handler(({ input, context }) =>
    cancelTask(context, getWorkspace(context.db, input.workspaceId).id),
  ),
  retrySetup: implementer.worktrees.retrySetup.handler(async ({ input, context }) => {
    await retrySetup(context, input.workspaceId, input.startCommand)
    return true as const
  }),
  startRun: implementer.worktrees.startRun.handler(async ({ input, context }) => {
    await startRun(context, input.workspaceId)
    return true as const
  }),
  stopRun: implementer.worktrees.stopRun.handler(async ({ input, context }) => {
    await context.worktrees.stop('run', getWorkspace(context.db, input.workspaceId).id)
    return true as const
  }),
  log: implementer.worktrees.log.handler(({ input, context }) => ({
    ...logOf(context, getWorkspace(context.db, input.workspaceId).id),
    startCommand: getOrigin(context.db, input.workspaceId)?.startCommand ?? null,
  })),
}
