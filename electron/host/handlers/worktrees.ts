import { getOrigin, listWorkspaces } from '../../db/workspaces.ts'
import { removeOrReset } from '../../operations/kinds/worktree.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { findWorktree } from '../../workspaces/save/examine.ts'
import { inspectWorktree } from '../../workspaces/save/inspect.ts'
import { startRun } from '../../workspaces/setup/run-command.ts'
import { expectSetUp, retrySetup, whenSetUp } from '../../workspaces/setup/setup.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.worktrees

export const worktrees = {
  create: calls.create.handler(async ({ input, context, signal }) => {
    const workspace = await context.maker.create(input)
    return input.wait ? expectSetUp(await whenSetUp(workspace, signal)) : workspace.record
  }),
  list: calls.list.handler(async ({ input, context: { db, workspaces } }) => {
    await syncWithGit(db, workspaces, input.projectId)
    return listWorkspaces(db, input.projectId).filter(({ kind }) => kind === 'worktree')
  }),
  inspect: calls.inspect.handler(({ input, context }) => inspectWorktree(context.db, input.workspaceId)),
  remove: calls.remove.handler(async ({ input, context: { db, operations }, signal }) => {
    const workspace = await findWorktree(db, 'remove', input.directory)
    return { operationId: await removeOrReset(db, operations, { ...input, verb: 'remove', workspace }, { signal }) }
  }),
  reset: calls.reset.handler(async ({ input, context: { db, operations, workspaces }, signal }) => {
    const workspace = await findWorktree(db, 'reset', input.directory)
    const operationId = await removeOrReset(
      db,
      operations,
      { ...input, verb: 'reset', workspace },
      { signal, env: input.env },
    )
    if (input.wait) expectSetUp(await whenSetUp(workspaces.get(workspace.id), signal))
    return { operationId }
  }),
  cancel: calls.cancel.handler(({ input, context }) => context.workspaces.get(input.workspaceId).tasks.cancel()),
  retrySetup: calls.retrySetup.handler(async ({ input, context: { db, workspaces, environment } }) => {
    await retrySetup(db, workspaces.get(input.workspaceId), await environment(), input.startCommand)
    return true as const
  }),
  startRun: calls.startRun.handler(async ({ input, context: { db, workspaces, environment } }) => {
    await startRun(db, workspaces.get(input.workspaceId), await environment())
    return true as const
  }),
  stopRun: calls.stopRun.handler(async ({ input, context }) => {
    await context.workspaces.get(input.workspaceId).services.stop('run')
    return true as const
  }),
  log: calls.log.handler(({ input: { workspaceId }, context: { db, workspaces } }) => ({
    ...workspaces.get(workspaceId).log,
    startCommand: getOrigin(db, workspaceId)?.startCommand ?? null,
  })),
}
