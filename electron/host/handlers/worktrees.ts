import { removeOrReset } from '../../operations/kinds/worktree.ts'
import { installOffer } from '../../workspaces/dependencies/lock-notes.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { inspectWorktree } from '../../workspaces/save/inspect.ts'
import { startInstall } from '../../workspaces/setup/install.ts'
import { startRun } from '../../workspaces/setup/run-command.ts'
import { expectSetUp, retrySetup, whenSetUp } from '../../workspaces/setup/setup.ts'
import { handle } from '../implementer.ts'

export const worktrees = handle('worktrees', {
  async create({ maker }, input, signal) {
    const workspace = await maker.create(input)
    return input.wait ? expectSetUp(await whenSetUp(workspace, signal)) : workspace.record
  },
  async list({ db, workspaces }, { projectId }) {
    await syncWithGit(db, workspaces, projectId)
    return db.workspaces.list(projectId).filter(({ kind }) => kind === 'worktree')
  },
  inspect: ({ workspaces }, { workspaceId }) => inspectWorktree(workspaces.get(workspaceId)),
  remove: (context, input, signal) => removeOrReset(context, 'remove', input, signal),
  async reset(context, input, signal) {
    const { operationId, workspaceId } = await removeOrReset(context, 'reset', input, signal)
    if (input.wait) expectSetUp(await whenSetUp(context.workspaces.get(workspaceId), signal))
    return { operationId }
  },
  cancel: ({ workspaces }, { workspaceId }) => workspaces.get(workspaceId).tasks.cancel(),
  retrySetup: async ({ db, workspaces, environment }, { workspaceId, startCommand }) =>
    retrySetup(db, workspaces.get(workspaceId), await environment(), { startCommand }),
  installOffer: ({ db }, { workspaceId }) => installOffer(db, db.workspaces.get(workspaceId)),
  install: async ({ db, workspaces, environment }, { workspaceId, command, env }) =>
    startInstall(db, workspaces.get(workspaceId), command, await environment(env)),
  declineInstall: ({ db }, { workspaceId }) => db.lockNotes.delete(db.workspaces.get(workspaceId).id),
  startRun: async ({ db, workspaces, environment }, { workspaceId }) =>
    startRun(db, workspaces.get(workspaceId), await environment()),
  stopRun: ({ workspaces }, { workspaceId }) => workspaces.get(workspaceId).services.stop('run'),
  log: ({ db, workspaces }, { workspaceId }) => ({
    ...workspaces.get(workspaceId).log,
    startCommand: db.workspaces.originOf(workspaceId)?.startCommand ?? null,
  }),
})
