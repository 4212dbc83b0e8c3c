import { vouchFor } from '../git/run.ts'
import { GitRecord } from '../turns/git-record.ts'
import { Heartbeat } from '../turns/heartbeat.ts'
import { recoverTurns } from '../turns/recover.ts'
import { reconcileWorkspaces } from '../workspaces/create/reconcile.ts'
import type { HostContext } from './compose.ts'

/** Finishes what the last host left open, before anything else uses a workspace. */
export async function recover(context: HostContext): Promise<void> {
  const { db, home, agents, workspaces, trash, journal, turns, settingsFile, background, leaving } = context
  const heartbeat = new Heartbeat(home)
  await agents.endOrphans()
  await context.checks.clearAway()
  for (const { id, directory } of db.workspaces.list()) if (db.workspaces.originOf(id)) vouchFor(directory)
  // Turns come first: an operation that waited for one to stop goes on from how it ended.
  for (const { id, kind, workspaceId } of db.commits.running())
    if (kind === 'turn' && workspaceId) await new GitRecord(context, workspaces.get(workspaceId), id).recover()
  await recoverTurns(context, heartbeat)
  await journal.recover()
  await reconcileWorkspaces(db, workspaces, background)

  const { settings, problem } = settingsFile.read()
  // A session of 0.1.0 followed the setting, which had no `auto` and was `edits` by default.
  const approve = settings.approve === 'auto' ? 'edits' : settings.approve
  for (const { id, titled, defaults, mainBranchId } of problem ? [] : db.sessions.all())
    if (titled && !defaults && db.branches.get(mainBranchId).headId) db.sessions.update(id, { defaults: { approve } })
  heartbeat.start(() => turns.count > 0, background, leaving)
  background('Emptying old trash', trash.emptyOld())
  background('Clearing away dependencies', context.dependencies.shelf.sweep())
}
