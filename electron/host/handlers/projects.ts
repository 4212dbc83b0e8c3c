import { existsSync } from 'node:fs'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { describeMcpServers } from '../../agents/mcp/config.ts'
import { branchesOfProject } from '../../db/branches.ts'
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
import { relocateProject } from '../../graph/relocate.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { planMove } from '../../workspaces/projects/relocate.ts'
import { createSample } from '../../workspaces/projects/sample.ts'
import { createScratch } from '../../workspaces/projects/scratch.ts'
import { effectiveSettings, readProjectFile, untrustedCommands } from '../../workspaces/projects/settings.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { retrySetup } from '../../workspaces/setup/setup.ts'
import { implementer } from '../implementer.ts'

export const projects = {
  list: implementer.projects.list.handler(({ context }) => {
    const open = listProjects(context.db)
    // What changed in git meanwhile follows as events.
    for (const { id, name } of open)
      context.background(`Listing the worktrees of ${name}`, syncWithGit(context.db, context.workspaces, id))
    return {
      projects: open,
      workspaces: open.flatMap(({ id }) => listWorkspaces(context.db, id)),
      progress: context.workspaces.progress,
      missing: open.filter(({ directory }) => !existsSync(directory)).map(({ id }) => id),
    }
  }),
  open: implementer.projects.open.handler(({ input, context }) =>
    openDirectory(context.db, context.workspaces, input.directory),
  ),
  createSample: implementer.projects.createSample.handler(async ({ context: { db, home, workspaces } }) =>
    openDirectory(db, workspaces, await createSample(home)),
  ),
  createScratch: implementer.projects.createScratch.handler(async ({ context: { db, home, workspaces } }) =>
    openDirectory(db, workspaces, await createScratch(db, home)),
  ),
  relocate: implementer.projects.relocate.handler(async ({ input, context: { db, workspaces, locks } }) =>
    relocateProject(db, workspaces, locks, await planMove(db, input.projectId, input.directory)),
  ),
  close: implementer.projects.close.handler(async ({ input: { projectId }, context }) => {
    setProjectOpen(context.db, getProject(context.db, projectId).id, false)
    await Promise.all(branchesOfProject(context.db, projectId).map(({ id }) => context.locks.stop(id)))
    await Promise.all(
      listWorkspaces(context.db, projectId).map(({ id }) => context.workspaces.get(id).services.stop('run')),
    )
    return true as const
  }),
  trust: implementer.projects.trust.handler(async ({ input, context }) => {
    setProjectTrusted(context.db, input.projectId, input.trusted)
    for (const { id, status, setup } of input.trusted ? listWorkspaces(context.db, input.projectId) : []) {
      if (status === 'ready' && setup === 'untrusted')
        await retrySetup(context.db, context.workspaces.get(id), await context.environment())
    }
    return getProject(context.db, input.projectId)
  }),
  settings: implementer.projects.settings.handler(async ({ input: { projectId }, context }) => {
    const { directory, trusted } = getProject(context.db, projectId)
    // The user's own, without the file's: a form that saves them back must not make the file's commands the user's.
    const settings = getProjectSettings(context.db, projectId)
    try {
      const inForce = await effectiveSettings(context.db, projectId)
      const commands = Object.values(await untrustedCommands(context.db, projectId))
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
    context.approvals.allowMoot()
    return true as const
  }),
  refs: implementer.projects.refs.handler(({ input, context }) => {
    const repository = getProjectRepository(context.db, input.projectId)
    return repository ? listRefs(repository) : []
  }),
}
