import { join } from 'node:path'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Db } from '../../db/database.ts'
import { statOf } from '../../snapshots/disk.ts'
import type { Variables } from '../../system/environment.ts'
import { installedAt, installers } from '../dependencies/installers.ts'
import { installOffer } from '../dependencies/lock-notes.ts'
import type { Workspace } from '../workspace.ts'
import { hasInstallScripts, proposeCommands } from './propose.ts'
import { requireReady, runLogged } from './run-logged.ts'

/** Runs the install that is on offer, in the background. `command` is the one that the user saw. */
export function startInstall(db: Db, workspace: Workspace, command: string, env: Variables): void {
  requireReady(workspace)
  const { id, name, setup, message } = workspace.record
  if (installOffer(db, workspace.record)?.command !== command)
    throw new PleachError('RefusedError', `"${command}" is not what ${name} needs installed now. Look at it again.`)
  if (workspace.services.isRunning('setup'))
    throw new PleachError('BusyError', `${name} is being set up. Wait until that has ended.`)
  workspace.services.start('setup', `Installing in ${name}`, (stopped) =>
    workspace.tasks.run('setup', stopped, async ({ step, signal }) => {
      step(`Running ${command}`)
      workspace.log.setup = ''
      workspace.update({ setup: 'running' })
      // Without it, pnpm gives up where it would have asked before replacing node_modules.
      const how = await runLogged(workspace, 'setup', { command, env: { ...env, CI: 'true' }, signal }).catch(
        (error: unknown) => `could not start: ${messageOf(error)}`,
      )
      const notes = db.lockNotes.find(id)
      // What half an install has written must not count as a whole one.
      const locks = Object.entries(notes?.locks ?? {}).map(
        ([path, note]) => [path, { ...note, at: Date.now() }] as const,
      )
      if (how) db.lockNotes.put({ id, locks: Object.fromEntries(locks), failure: `The install ${how}.` })
      else db.lockNotes.delete(id)
      workspace.update({ setup, message })
    }),
  )
}

/** An install writes its lock file and its traces at about the same time, in either order. */
const leewayMs = 5000

/** The start command that a new worktree's copies make needless: the proposed install, if its parent's is up to date. */
export function needlessInstall(db: Db, workspace: Workspace, parent: string): string | undefined {
  const { record } = workspace
  const locks = [...installers.keys()].filter((name) => statOf(join(record.directory, name)))
  const isCurrent = (name: string): boolean =>
    installedAt(record.directory, name) > 0 &&
    installedAt(parent, name) + leewayMs > (statOf(join(parent, name))?.mtimeMs ?? Infinity)
  const isInstalled = locks.length > 0 && locks.every(isCurrent) && !installOffer(db, record)
  if (!isInstalled || record.message || hasInstallScripts(record.directory)) return undefined
  return proposeCommands(record.directory).startCommand
}
