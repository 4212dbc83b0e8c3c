import { omitBy, pickBy } from 'es-toolkit'
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { PleachError } from '../../../shared/errors.ts'
import { isAmong, type NamedText, type ProjectSettings } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import { parseFile } from '../../settings/parse.ts'

/** Only commands: what may run without asking is never the repository's to decide. */
const ProjectFile = z
  .strictObject({ startCommand: z.string(), runCommand: z.string(), checkCommand: z.string() })
  .partial()
type ProjectFile = z.infer<typeof ProjectFile>

interface Commands {
  readonly inForce: ProjectSettings
  /** The commands in `.pleach.json` that trust would bring into force. */
  readonly withheld: ProjectFile
  /** An unknown key stops nothing: a teammate's newer Pleach may have written it. */
  readonly problem: string | null
}

/** The user's settings for a project, with the commands that they leave empty taken from `.pleach.json`, where trusted. */
export async function effectiveSettings(db: Db, projectId: string): Promise<ProjectSettings> {
  return db.projects.get(projectId).trusted
    ? (await readCommands(db, projectId)).inForce
    : db.projects.settingsOf(projectId)
}

export async function readCommands(db: Db, projectId: string): Promise<Commands> {
  const { directory } = db.projects.get(projectId)
  const settings = db.projects.settingsOf(projectId)
  const path = join(directory, '.pleach.json')
  if (!existsSync(path)) return { inForce: settings, withheld: {}, problem: null }
  const bytes = await readFile(path)
  const known = parseFile(path, bytes, ProjectFile.strip())
  if ('problem' in known) throw new PleachError('SettingsError', `${known.problem} Correct the file or delete it.`)
  const whole = parseFile(path, bytes, ProjectFile)
  const problem = 'problem' in whole ? `${whole.problem} It is ignored.` : null
  const added = pickBy(known.value, (command, name) => Boolean(command) && !settings[name])
  const trusted = db.trustedTexts.of(projectId)
  const isTrusted = (command: string | undefined, name: string): boolean => isAmong(trusted, textOf(name, command))
  return { inForce: { ...settings, ...pickBy(added, isTrusted) }, withheld: omitBy(added, isTrusted), problem }
}

export function commandTexts(commands: ProjectFile): NamedText[] {
  return Object.entries(commands).map(([name, command]) => textOf(name, command))
}

function textOf(name: string, command = ''): NamedText {
  return { name: `${name} in .pleach.json`, text: command }
}
