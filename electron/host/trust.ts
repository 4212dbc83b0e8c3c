import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { maxBy, uniqBy } from 'es-toolkit'
import type { AwaitingTrust } from '../../shared/contract/projects.ts'
import { PleachError } from '../../shared/errors.ts'
import { isAmong, type NamedText } from '../../shared/projects.ts'
import { consentFor } from '../agents/mcp/agents-work.ts'
import { mcpTexts } from '../agents/mcp/config.ts'
import type { McpServers } from '../agents/mcp/servers.ts'
import { setupPlace } from '../agents/setup/place.ts'
import { surveySetup } from '../agents/setup/survey.ts'
import type { Db } from '../db/database.ts'
import type { KnownProjects } from '../git/project-folders.ts'
import { ownProgramsIn } from '../git/run.ts'
import type { Variables } from '../system/environment.ts'
import { ownTurn } from '../system/own-turn.ts'
import { isWithin } from '../system/paths.ts'
import { visibleText } from '../system/plain-text.ts'
import { commandTexts, readCommands } from '../workspaces/projects/settings.ts'

interface TrustNeeds {
  readonly db: Db
  readonly mcpServers: McpServers
}

interface Waiting extends NamedText {
  readonly id: string
  /** Null for the project's checkout. */
  readonly worktree: string | null
}

/** All that the files of a project's workspaces would run, and that the user has not trusted as it is now. */
export async function waitingForTrust(needs: TrustNeeds, projectId: string, env: Variables): Promise<Waiting[]> {
  const { db, mcpServers } = needs
  const commands = await readCommands(db, projectId).then(
    ({ withheld }) => commandTexts(withheld),
    // A damaged file runs nothing, and the project's settings report it.
    (error: unknown) => (error instanceof PleachError ? [] : Promise.reject(error)),
  )
  const found = commands.map((text): Omit<Waiting, 'id'> => ({ ...text, worktree: null }))
  const hasGit = db.projects.repositoryOf(projectId) !== null
  for (const workspace of db.workspaces.list(projectId)) {
    const { kind, name, directory, status } = workspace
    if (status !== 'ready' || !existsSync(directory)) continue
    await ownTurn()
    const programs = hasGit ? await ownProgramsIn(directory, env) : []
    const setup = await surveySetup(setupPlace(db, workspace, { env }), { nested: kind === 'local' })
    const texts = [...(await mcpTexts(directory)), ...setup.waiting, ...programs.flatMap((program) => program.texts)]
    const { definitions } = await mcpServers.definitions(workspace, env)
    texts.push(...definitions.flatMap((each) => consentFor(db, workspace, each) ?? []))
    found.push(...texts.map((text) => ({ ...text, worktree: kind === 'local' ? null : name })))
  }
  const trusted = db.trustedTexts.of(projectId)
  const named = found
    .filter((text) => !isAmong(trusted, text))
    .map((each) => ({ ...each, id: hash('sha256', `${each.name}\0${each.text}`).slice(0, 24) }))
  return uniqBy(named, ({ id }) => id)
}

/** With nothing left that could hide a part of the text, and with what was last trusted in its place. */
export function showWaiting(db: Db, projectId: string, waiting: readonly Waiting[]): AwaitingTrust[] {
  const trusted = db.trustedTexts.of(projectId)
  return waiting.map(({ name, text, ...rest }) => {
    const before = trusted.findLast((each) => each.name === name)
    return {
      ...rest,
      name: visibleText(name),
      text: visibleText(text),
      before: before ? visibleText(before.text) : null,
    }
  })
}

/** An id is a digest of its text, so what changed after it was shown goes on waiting. Without `shown`, all is trusted. */
export async function trustProject(
  needs: TrustNeeds,
  projectId: string,
  env: Variables,
  shown?: readonly string[],
): Promise<void> {
  const { db } = needs
  const waiting = await waitingForTrust(needs, projectId, env)
  db.transaction(() => {
    for (const text of waiting) if (shown?.includes(text.id) ?? true) db.trustedTexts.add(projectId, text)
    db.projects.setTrusted(projectId, true)
  })
}

export function projectsForGit(db: Db): KnownProjects {
  return {
    folders: () => db.workspaces.folders().map(({ directory }) => directory),
    trustedIn(folder) {
      const around = db.workspaces.folders().filter(({ directory }) => isWithin(directory, folder))
      const projectId = maxBy(around, ({ directory }) => directory.length)?.projectId
      return projectId && db.projects.get(projectId).trusted ? db.trustedTexts.of(projectId) : null
    },
  }
}
