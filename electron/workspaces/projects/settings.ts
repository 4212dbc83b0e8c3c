import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { PleachError } from '../../../shared/errors.ts'
import type { ProjectSettings } from '../../../shared/projects.ts'
import type { BaseContext } from '../../db/base-context.ts'
import { getProject, getProjectSettings } from '../../db/projects.ts'
import { parseFile } from '../../settings/parse.ts'

/** Only commands: what may run without asking is never the repository's to decide. */
const ProjectFile = z
  .strictObject({ startCommand: z.string(), runCommand: z.string(), checkCommand: z.string() })
  .partial()
type ProjectFile = z.infer<typeof ProjectFile>

/** The user's settings for a project, with the commands that they leave empty taken from a trusted `.pleach.json`. */
export async function effectiveSettings(ctx: BaseContext, projectId: string): Promise<ProjectSettings> {
  const settings = getProjectSettings(ctx.db, projectId)
  return getProject(ctx.db, projectId).trusted ? { ...settings, ...(await commandsFromFile(ctx, projectId)) } : settings
}

/** The commands in `.pleach.json` that trust would bring into force. */
export async function untrustedCommands(ctx: BaseContext, projectId: string): Promise<ProjectFile> {
  return getProject(ctx.db, projectId).trusted ? {} : commandsFromFile(ctx, projectId)
}

async function commandsFromFile(ctx: BaseContext, projectId: string): Promise<ProjectFile> {
  const settings = getProjectSettings(ctx.db, projectId)
  const file = await readProjectFile(join(getProject(ctx.db, projectId).directory, '.pleach.json'))
  const names = ProjectFile.keyof().options.filter((name) => file[name] && !settings[name])
  return Object.fromEntries(names.map((name) => [name, file[name]]))
}

async function readProjectFile(path: string): Promise<ProjectFile> {
  if (!existsSync(path)) return {}
  const parsed = parseFile(path, await readFile(path), ProjectFile)
  if ('value' in parsed) return parsed.value
  throw new PleachError('SettingsError', `${parsed.problem} Correct the file or delete it.`)
}
