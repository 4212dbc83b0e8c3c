import { messageOf, PleachError } from '../../../shared/errors.ts'
import { getProject } from '../../db/projects.ts'
import { getWorkspace } from '../../db/workspaces.ts'
import { withoutGitLocation } from '../../git/run.ts'
import { appendToLog, logOf } from './command-log.ts'
import type { WorktreesContext } from '../context.ts'
import { readyWorkspace, runLogged } from './processes.ts'
import { effectiveSettings, untrustedCommands } from '../projects/settings.ts'
import { changeWorkspace } from '../records.ts'

/** Starts the project's run command, such as a development server, in the background. */
export async function startRun(ctx: WorktreesContext, id: string): Promise<void> {
  const project = getProject(ctx.db, getWorkspace(ctx.db, id).projectId)
  const { runCommand } = await effectiveSettings(ctx, project.id)
  if (!runCommand.trim()) {
    const withheld = (await untrustedCommands(ctx, project.id)).runCommand
    throw withheld
      ? new PleachError('UntrustedProjectError', `${project.name} wants to run "${withheld}". Trust the project first.`)
      : new PleachError('NothingToDoError', `${project.name} has no run command. Name one in its settings.`)
  }
  const env = withoutGitLocation(await ctx.environment())
  const workspace = readyWorkspace(ctx, id)
  const run = ctx.worktrees.start('run', id, async (signal) => {
    logOf(ctx, id).run = ''
    changeWorkspace(ctx, id, { runCommandActive: true, runCommandFailed: false })
    const failure = await runLogged(ctx, workspace, 'run', runCommand, env, signal).catch(
      (error: unknown) => `could not start: ${messageOf(error)}`,
    )
    appendToLog(ctx, workspace, 'run', `\nThe command ${failure ?? 'has ended'}.\n`)
    changeWorkspace(ctx, id, { runCommandActive: false, runCommandFailed: failure !== null && !signal.aborted })
  })
  ctx.background(`Running "${runCommand}"`, run)
}
