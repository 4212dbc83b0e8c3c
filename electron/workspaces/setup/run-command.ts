import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import type { Variables } from '../../system/environment.ts'
import { effectiveSettings, readCommands } from '../projects/settings.ts'
import type { Workspace } from '../workspace.ts'
import { requireReady, runLogged } from './run-logged.ts'

/** Starts the project's run command, such as a development server, in the background. */
export async function startRun(db: Db, workspace: Workspace, env: Variables): Promise<void> {
  const project = db.projects.get(workspace.record.projectId)
  const { runCommand: command } = await effectiveSettings(db, project.id)
  if (!command.trim()) {
    const withheld = (await readCommands(db, project.id)).withheld.runCommand
    throw withheld
      ? new PleachError(
          'UntrustedProjectError',
          `${project.name} wants to run "${withheld}". Trust that command first.`,
        )
      : new PleachError('NothingToDoError', `${project.name} has no run command. Name one in its settings.`)
  }
  requireReady(workspace)
  workspace.services.start('run', `Running "${command}"`, async (signal) => {
    workspace.log.run = ''
    workspace.update({ runCommandActive: true, runCommandFailed: false })
    const failure = await runLogged(workspace, 'run', { command, env, signal }).catch(
      (error: unknown) => `could not start: ${messageOf(error)}`,
    )
    workspace.appendToLog('run', `\nThe command ${failure ?? 'has ended'}.\n`)
    workspace.update({ runCommandActive: false, runCommandFailed: failure !== null && !signal.aborted })
  })
}
