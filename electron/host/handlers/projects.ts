import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { describeMcpServers } from '../../agents/mcp/config.ts'
import {
  getProject,
  getProjectRepository,
  getProjectSettings,
  listProjects,
  saveProjectSettings,
  setProjectOpen,
  setProjectTrusted,
} from '../../db/projects.ts'
import { listWorkspaces } from '../../db/workspaces.ts'
import { listRefs } from '../../git/refs.ts'
import { relocateProject } from '../../sessions/relocate.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { listProgress } from '../../workspaces/progress.ts'
import { effectiveSettings, readProjectFile, untrustedCommands } from '../../workspaces/projects/settings.ts'
import { announceProject } from '../../workspaces/records.ts'
import { createSample } from '../../workspaces/projects/sample.ts'
import { createScratch } from '../../workspaces/projects/scratch.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { startWithheld } from '../../workspaces/setup/setup.ts'
import { implementer } from '../implementer.ts'

export const projects = {
  list: implementer.projects.list.handler(({ context }) => {
    const open = listProjects(context.db)
    // What changed in git meanwhile follows as events.
    for (const { id, name } of open) context.background(`Listing the worktrees of ${name}`, syncWithGit(context, id))
    return {
      projects: open,
      workspaces: open.flatMap(({ id }) => listWorkspaces(context.db, id)),
      progress: listProgress(context),
      missing: open.filter(({ directory }) => !existsSync(directory)).map(({ id }) => id),
    }
  }),
  open: implementer.projects.open.handler(({ input, context }) => openDirectory(context, input.directory)),
  createSample: implementer.projects.createSample.handler(({ context }) => createSample(context)),
  createScratch: implementer.projects.createScratch.handler(({ context }) => createScratch(context)),
  relocate: implementer.projects.relocate.handler(({ input, context }) =>
    relocateProject(context, input.projectId, input.directory),
  ),
  close: implementer.projects.close.handler(async ({ input: { projectId }, context }) => {
    setProjectOpen(context.db, getProject(context.db, projectId).id, false)
    context.events.emit('project.closed', projectId, { projectId })
    await Promise.all(listWorkspaces(context.db, projectId).map(({ id }) => context.worktrees.stop('run', id)))
    return true as const
  }),
  trust: implementer.projects.trust.handler(async ({ input, context }) => {
    setProjectTrusted(context.db, input.projectId, input.trusted)
    if (input.trusted) await startWithheld(context, input.projectId)
    return announceProject(context, input.projectId)
  }),
  settings: implementer.projects.settings.handler(async ({ input: { projectId }, context }) => {
    const { directory, trusted } = getProject(context.db, projectId)
    // The user's own, without the file's: a form that saves them back must not make the file's commands the user's.
    const settings = getProjectSettings(context.db, projectId)
    try {
      const inForce = await effectiveSettings(context, projectId)
      const commands = Object.values(await untrustedCommands(context, projectId))
      const servers = trusted ? [] : await describeMcpServers(directory)
      const { problem } = await readProjectFile(directory)
      return { settings, inForce, awaitingTrust: [...commands, ...servers], problem }
    } catch (error) {
      if (!(error instanceof PleachError)) throw error
      return { settings, inForce: settings, awaitingTrust: [], problem: messageOf(error) }
    }
  }),
  saveSettings: implementer.projects.saveSettings.handler(({ input, context }) => {
    saveProjectSettings(context.db, input.projectId, input.settings)
    announceProject(context, input.projectId)
    return true as const
  }),
  refs: implementer.projects.refs.handler(({ input, context }) => {
    const repository = getProjectRepository(context.db, input.projectId)
    return repository ? listRefs(repository) : []
  }),
}
