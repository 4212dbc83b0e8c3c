import { PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { ownedByHost } from '../../processes/owner.ts'
import { runCommand } from '../../processes/run-command.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { appendToLog, type LogSource } from './command-log.ts'
import type { WorktreesContext } from '../context.ts'

/** The workspace, if commands may run in it. */
export function readyWorkspace(ctx: WorktreesContext, id: string): Workspace {
  const workspace = getWorkspace(ctx.db, id)
  if (workspace.status === 'ready') return workspace
  throw new PleachError('BusyError', `Cannot run commands in ${workspace.name}: it is ${workspace.status}, not ready.`)
}

/** Answers with how the command failed, or null. Its children end with it. */
export async function runLogged(
  ctx: WorktreesContext,
  workspace: Workspace,
  source: LogSource,
  command: string,
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<string | null> {
  if (signal.aborted) return 'was stopped'
  appendToLog(ctx, workspace, source, `$ ${command}\n`)
  const { status, how } = await runCommand({
    command,
    cwd: workspace.directory,
    env: { ...env, PLEACH_PORT: String(workspace.port) },
    owner: ownedByHost(ctx.db),
    signal,
    onOutput: (text) => appendToLog(ctx, workspace, source, text),
  })
  return status === 0 ? null : how
}

/** Ends its creation, its start and run commands, and what agents left running in it. */
export async function stopProcesses(ctx: WorktreesContext, { id, directory }: Workspace): Promise<void> {
  await Promise.all([
    ctx.worktrees.stop('setup', id),
    ctx.worktrees.stop('run', id),
    ctx.agents.stopProcessesIn(directory),
  ])
}
