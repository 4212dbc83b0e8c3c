import { messageOf, PleachError } from '../../../shared/errors.ts'
import { retryLeavesSandbox } from '../../../shared/set-up-text.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Variables } from '../../system/environment.ts'
import { readCommands } from '../projects/settings.ts'
import type { Workspace } from '../workspace.ts'
import { noSandbox } from './confined.ts'
import { requireReady, runLogged } from './run-logged.ts'

const outcomeNote = /^Its set-up (failed|was stopped)/m

/** Runs the project's start command, then the worktree's own. The outcome is in the workspace's `setup`. */
export function runStartCommands(
  db: Db,
  workspace: Workspace,
  env: Variables,
  signal: AbortSignal,
  { needless, confined }: { needless?: string; confined?: boolean },
): Promise<void> {
  // Warnings from its creation stay; an earlier attempt's outcome goes.
  const warnings = workspace.record.message?.split(outcomeNote)[0]?.trim() || null
  const record = (setup: WorkspaceRecord['setup'], note?: string): void =>
    void workspace.update({ setup, message: [warnings, note].filter(Boolean).join('\n') || null })
  workspace.log.setup = ''

  return workspace.tasks.run('setup', signal, async (task) => {
    try {
      const { inForce, withheld, problem } = await readCommands(db, workspace.record.projectId)
      const commands = [inForce.startCommand, workspace.origin?.startCommand ?? ''].filter((command) => command.trim())
      if (problem) workspace.appendToLog('setup', `${problem}\n`)
      if (withheld.startCommand)
        workspace.appendToLog('setup', `Not run until you trust it: ${withheld.startCommand}\n`)
      for (const command of commands) {
        if (command === needless) {
          workspace.appendToLog('setup', `Not run, since the copied dependencies are up to date: ${command}\n`)
          continue
        }
        if (confined && !(await workspace.canConfine(env)))
          return record('stopped', `Its set-up was stopped before "${command}": ${noSandbox} ${retryLeavesSandbox}`)
        task.step(`Running ${command}`)
        record('running')
        const failure = await runLogged(workspace, 'setup', { command, env, signal: task.signal, confined })
        if (failure)
          throw new Error(
            `"${command}" ${failure}. ${confined ? `${retryLeavesSandbox} Or mend` : 'Mend'} it, then retry.\n${workspace.log.setup.slice(-1000)}`,
          )
      }
      record(withheld.startCommand ? 'untrusted' : commands.length > 0 ? 'done' : 'none')
    } catch (error) {
      if (task.signal.aborted) record('stopped', 'Its set-up was stopped before it ended. Retry it.')
      else record('failed', `Its set-up failed: ${messageOf(error).trim()}`)
    }
  })
}

/** Gives a worktree that Pleach made the dependencies that it lacks, as after a reset. What goes wrong joins its message. */
export async function replenish(db: Db, workspace: Workspace, env: Variables, signal?: AbortSignal): Promise<void> {
  const { origin, record } = workspace
  if (!origin || record.status !== 'ready') return
  const earlier = origin.parentId ? db.workspaces.get(origin.parentId) : null
  const parent = (earlier?.status === 'ready' ? earlier : db.projects.get(record.projectId)).directory
  const warnings = await workspace.tasks.run('setup', signal, (task) =>
    workspace.copyDependencies({ parent, env }, task).catch((error: unknown) => {
      const cause = task.signal.aborted ? 'that was cancelled. Retry its set-up.' : messageOf(error)
      return [`A dependency was not copied: ${cause}`]
    }),
  )
  const others = workspace.record.message?.split('\n').filter((line) => !line.includes(' was not copied: ')) ?? []
  workspace.update({ message: [...warnings, ...others].join('\n') || null })
}

/** Copies missing dependencies and runs the start commands, in the background, unless that is under way already. */
export function startSetup(db: Db, workspace: Workspace, env: Variables, { confined = false } = {}): void {
  workspace.services.start('setup', `Setting up ${workspace.record.name}`, async (signal) => {
    // From here on, turns wait for it.
    workspace.update({ setup: 'running' })
    await replenish(db, workspace, env, signal)
    await runStartCommands(db, workspace, env, signal, { confined })
  })
}

export async function retrySetup(
  db: Db,
  workspace: Workspace,
  env: Variables,
  { startCommand, confined }: { startCommand?: string; confined?: boolean },
): Promise<void> {
  requireReady(workspace)
  // The last attempt outlasts its outcome by a moment, and would be taken for this one.
  if (workspace.record.setup !== 'running') await workspace.services.ended('setup')
  requireReady(workspace)
  const { origin, record } = workspace
  if (startCommand !== undefined) {
    if (!origin || record.setup === 'running') {
      const cause = origin ? 'it is running. Stop it first.' : "it has none of its own. Edit the project's settings."
      throw new PleachError('RefusedError', `Cannot change the start command of ${record.name}: ${cause}`)
    }
    workspace.updateOrigin({ startCommand })
  }
  startSetup(db, workspace, env, { confined })
}

/** Answers once its files are there and its start commands have ended. `cancel` cancels that work. */
export async function whenSetUp(workspace: Workspace, cancel?: AbortSignal): Promise<WorkspaceRecord> {
  try {
    await unlessAborted(workspace.services.ended('setup'), cancel)
  } catch (error) {
    if (!cancel?.aborted) throw error
    await workspace.tasks.cancel()
  }
  const { record } = workspace
  if (record.status === 'ready') return record
  const message = record.message ?? `The worktree ${record.name} is ${record.status}. Create another.`
  throw new PleachError('WorktreeCreateFailedError', message)
}

/** Why its start commands did not end well; null if they did. */
export function setupFailure({ setup, message }: WorkspaceRecord): string | null {
  return setup === 'failed' || setup === 'stopped' ? (message ?? 'Its set-up failed.') : null
}

export function expectSetUp(record: WorkspaceRecord): WorkspaceRecord {
  const failure = setupFailure(record)
  if (!failure) return record
  throw new PleachError('WorktreeStartCommandFailedError', `The worktree ${record.directory} is there. ${failure}`)
}
