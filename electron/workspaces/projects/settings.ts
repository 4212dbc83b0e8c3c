import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { PleachError } from '../../../shared/errors.ts'
import type { ProjectSettings } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import { getProject, getProjectSettings } from '../../db/projects.ts'
import { parseFile } from '../../settings/parse.ts'

/** Only commands: what may run without asking is never the repository's to decide. */
const ProjectFile = z
  .strictObject({ startCommand: z.string(), runCommand: z.string(), checkCommand: z.string() })
  .partial()
type ProjectFile = z.infer<typeof ProjectFile>

/** The user's settings for a project, with the commands that they leave empty taken from a trusted `.pleach.json`. */
export async function effectiveSettings(db: Db, projectId: string): Promise<ProjectSettings> {
  const settings = getProjectSettings(db, projectId)
  return getProject(db, projectId).trusted ? { ...settings, ...(await commandsFromFile(db, projectId)) } : settings
}

/** The commands in `.pleach.json` that trust would bring into force. */
export async function untrustedCommands(db: Db, projectId: string): Promise<ProjectFile> {
  return getProject(db, projectId).trusted ? {} : commandsFromFile(db, projectId)
}

async function commandsFromFile(db: Db, projectId: string): Promise<ProjectFile> {
  const settings = getProjectSettings(db, projectId)
  const { commands: file } = await readProjectFile(getProject(db, projectId).directory)
  const names = ProjectFile.keyof().options.filter((name) => file[name] && !settings[name])
  return Object.fromEntries(names.map((name) => [name, file[name]]))
}

/** An unknown key is a `problem` that stops nothing: a teammate's newer Pleach may have written it. */
export async function readProjectFile(directory: string): Promise<{ commands: ProjectFile; problem: string | null }> {
  const path = join(directory, '.pleach.json')
  if (!existsSync(path)) return { commands: {}, problem: null }
  const bytes = await readFile(path)
  const known = parseFile(path, bytes, ProjectFile.strip())
  if ('problem' in known) throw new PleachError('SettingsError', `${known.problem} Correct the file or delete it.`)
  const whole = parseFile(path, bytes, ProjectFile)
  return { commands: known.value, problem: 'problem' in whole ? `${whole.problem} It is ignored.` : null }
}
