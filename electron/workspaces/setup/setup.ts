import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { getProject } from '../../db/projects.ts'
import { getOrigin, getWorkspace, listWorkspaces, setOrigin } from '../../db/workspaces.ts'
import { withoutGitLocation } from '../../git/run.ts'
import { appendToLog, logOf } from './command-log.ts'
import type { WorktreesContext } from '../context.ts'
import { readyWorkspace, runLogged } from './processes.ts'
import { runTask, type Task } from '../progress.ts'
import { effectiveSettings, readProjectFile, untrustedCommands } from '../projects/settings.ts'
import { changeWorkspace } from '../records.ts'

const outcomeNote = /^Its set-up (failed|was stopped)/m

/** Runs the project's start command, then the worktree's own. The outcome is in the workspace's `setup`. */
export function runStartCommands(
  ctx: WorktreesContext,
  id: string,
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const workspace = getWorkspace(ctx.db, id)
  // Warnings from its creation stay; an earlier attempt's outcome goes.
  const warnings = workspace.message?.split(outcomeNote)[0]?.trim() || null
  const record = (setup: Workspace['setup'], note?: string): void =>
    void changeWorkspace(ctx, id, { setup, message: [warnings, note].filter(Boolean).join('\n') || null })
  logOf(ctx, id).setup = ''
  return runTask(ctx, workspace, 'setup', signal, async (task) => {
    try {
      record(await runEach(ctx, workspace, env, task, () => record('running')))
    } catch (error) {
      if (task.signal.aborted) record('stopped', 'Its set-up was stopped before it ended. Retry it.')
      else record('failed', `Its set-up failed: ${messageOf(error).trim()}`)
    }
  })
}

async function runEach(
  ctx: WorktreesContext,
  workspace: Workspace,
  env: Record<string, string>,
  task: Task,
  onStart: () => void,
): Promise<Workspace['setup']> {
  const { id, projectId } = workspace
  const named = [(await effectiveSettings(ctx, projectId)).startCommand, getOrigin(ctx.db, id)?.startCommand ?? '']
  const commands = named.filter((command) => command.trim())
  const withheld = (await untrustedCommands(ctx, projectId)).startCommand
  const { problem } = await readProjectFile(getProject(ctx.db, projectId).directory)
  if (problem) appendToLog(ctx, workspace, 'setup', `${problem}\n`)
  if (withheld) appendToLog(ctx, workspace, 'setup', `Not run until you trust this project: ${withheld}\n`)
  for (const command of commands) {
    task.step(`Running ${command}`)
    onStart()
    const failure = await runLogged(ctx, workspace, 'setup', command, env, task.signal)
    if (failure) throw new Error(`"${command}" ${failure}. Mend it, then retry.\n${logOf(ctx, id).setup.slice(-1000)}`)
  }
  if (withheld) return 'untrusted'
  return commands.length > 0 ? 'done' : 'none'
}

/** Runs the start commands in the background, unless they are running already. */
export function startSetup(ctx: WorktreesContext, { id, name }: Workspace, env: Record<string, string>): void {
  const setup = ctx.worktrees.start('setup', id, (signal) => runStartCommands(ctx, id, env, signal))
  ctx.background(`Setting up ${name}`, setup)
}

export async function retrySetup(ctx: WorktreesContext, id: string, startCommand?: string): Promise<void> {
  const env = withoutGitLocation(await ctx.environment())
  // The last attempt's job outlasts its outcome by a moment, and would be taken for this one.
  if (readyWorkspace(ctx, id).setup !== 'running') await ctx.worktrees.ended('setup', id)
  const workspace = readyWorkspace(ctx, id)
  if (startCommand !== undefined) {
    const origin = getOrigin(ctx.db, id)
    if (!origin || workspace.setup === 'running') {
      const cause = origin ? 'it is running. Stop it first.' : "it has none of its own. Edit the project's settings."
      throw new PleachError('RefusedError', `Cannot change the start command of ${workspace.name}: ${cause}`)
    }
    setOrigin(ctx.db, id, { ...origin, startCommand })
  }
  startSetup(ctx, workspace, env)
}

/** Runs the set-ups that have waited for a project to be trusted. */
export async function startWithheld(ctx: WorktreesContext, projectId: string): Promise<void> {
  for (const { id, status, setup } of listWorkspaces(ctx.db, projectId)) {
    if (status === 'ready' && setup === 'untrusted') await retrySetup(ctx, id)
  }
}

/** Throws if the workspace's start commands did not end well. */
export function expectSetUp(workspace: Workspace): Workspace {
  if (workspace.setup !== 'failed' && workspace.setup !== 'stopped') return workspace
  throw new PleachError(
    'WorktreeStartCommandFailedError',
    `The worktree ${workspace.directory} is there. ${workspace.message}`,
  )
}
