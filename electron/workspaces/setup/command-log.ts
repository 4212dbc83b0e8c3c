import type { Workspace } from '../../../shared/projects.ts'
import type { WorktreesContext } from '../context.ts'

export type LogSource = 'setup' | 'run'

const logLength = 200_000

export function logOf(ctx: WorktreesContext, workspaceId: string): Record<LogSource, string> {
  const log = ctx.worktrees.logs.get(workspaceId) ?? { setup: '', run: '' }
  ctx.worktrees.logs.set(workspaceId, log)
  return log
}

export function appendToLog(
  ctx: WorktreesContext,
  { id, projectId }: Workspace,
  source: LogSource,
  text: string,
): void {
  const log = logOf(ctx, id)
  log[source] = (log[source] + text).slice(-logLength)
  ctx.events.emit('workspace.log', projectId, { workspaceId: id, source, text })
}
