import { join } from 'node:path'
import type { CheckOptions } from '../../shared/contract/checks.ts'
import { hasCode, PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { commandLine } from '../processes/shell.ts'
import { isWithin } from '../system/paths.ts'
import { readCommands } from '../workspaces/projects/settings.ts'

export interface CheckCommand {
  readonly line: string
  /** From the worktree's root. */
  readonly subfolder: string
}

/** The project's check, or null. `withheld` is the one that its own file names, while that is not trusted. */
export async function projectCheck(
  db: Db,
  projectId: string,
): Promise<{ command: CheckCommand | null; withheld: string | undefined }> {
  const { inForce, withheld } = await readCommands(db, projectId)
  const line = inForce.checkCommand.trim()
  return { command: line ? { line, subfolder: '' } : null, withheld: withheld.checkCommand }
}

export function untrustedCheck(withheld: string): PleachError {
  return new PleachError(
    'UntrustedProjectError',
    `The project's check, \`${withheld}\`, runs only once you trust it. Do that in the project's settings, or with \`pleach trust\`.`,
  )
}

/** The command that the caller names, or else the project's. */
export async function chooseCommand(
  db: Db,
  projectId: string,
  { command: words, subfolder = '' }: Pick<CheckOptions, 'command' | 'subfolder'> = {},
): Promise<CheckCommand> {
  const { directory } = db.projects.get(projectId)
  if (!isWithin(directory, join(directory, subfolder)))
    throw new PleachError('InvalidInputError', `Cannot run a check in ${subfolder}: it is outside the workspace.`)
  if (words) return { line: commandLine(words), subfolder }
  const { command, withheld } = await projectCheck(db, projectId)
  if (command) return command
  if (withheld) throw untrustedCheck(withheld)
  throw new PleachError(
    'RefusedError',
    'This project names no check command. Add one in its settings, or as "checkCommand" in .pleach.json.',
  )
}

/** For those who did not ask for a check. The project's settings tell of a broken `.pleach.json`. */
export function checkInForce(db: Db, projectId: string): ReturnType<typeof projectCheck> {
  return projectCheck(db, projectId).catch((error: unknown) => {
    if (!hasCode(error, 'SettingsError')) throw error
    return { command: null, withheld: undefined }
  })
}
