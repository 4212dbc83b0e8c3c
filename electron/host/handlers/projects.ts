import { existsSync } from 'node:fs'
import { compact } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { describeMcpServers, readMcpConfig } from '../../agents/mcp/config.ts'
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
import { readCommands } from '../../workspaces/projects/settings.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { retrySetup } from '../../workspaces/setup/setup.ts'
import { handle } from '../implementer.ts'

export const projects = handle('projects', {
  list({ db, workspaces, background }) {
    const open = listProjects(db)
    // What changed in git meanwhile follows as events.
    for (const { id, name } of open) background(`Listing the worktrees of ${name}`, syncWithGit(db, workspaces, id))
    return {
      projects: open,
      workspaces: open.flatMap(({ id }) => listWorkspaces(db, id)),
      progress: workspaces.progress,
      missing: open.filter(({ directory }) => !existsSync(directory)).map(({ id }) => id),
    }
  },
  open: ({ db, workspaces }, { directory }) => openDirectory(db, workspaces, directory),
  createSample: async ({ db, home, workspaces }) => openDirectory(db, workspaces, await createSample(home)),
  createScratch: async ({ db, home, workspaces }) => openDirectory(db, workspaces, await createScratch(db, home)),
  relocate: async ({ db, workspaces, locks }, { projectId, directory }) =>
    relocateProject(db, workspaces, locks, await planMove(db, projectId, directory)),
  async close({ db, locks, workspaces }, { projectId }) {
    setProjectOpen(db, getProject(db, projectId).id, false)
    await Promise.all(branchesOfProject(db, projectId).map(({ id }) => locks.stop(id)))
    await Promise.all(listWorkspaces(db, projectId).map(({ id }) => workspaces.get(id).services.stop('run')))
  },
  async trust({ db, workspaces, environment }, { projectId, trusted }) {
    setProjectTrusted(db, projectId, trusted)
    for (const { id, status, setup } of trusted ? listWorkspaces(db, projectId) : []) {
      if (status === 'ready' && setup === 'untrusted') await retrySetup(db, workspaces.get(id), await environment())
    }
    return getProject(db, projectId)
  },
  async settings({ db, environment }, { projectId }) {
    const { directory, trusted } = getProject(db, projectId)
    // The user's own, without the file's: a form that saves them back must not make the file's commands the user's.
    const settings = getProjectSettings(db, projectId)
    const servers = trusted ? [] : await describeMcpServers(directory)
    const { problems } = await readMcpConfig({ root: directory, env: await environment() })
    const withMcp = (problem: string | null): string | null => compact([problem, ...problems]).join('\n') || null
    try {
      const { inForce, withheld, problem } = await readCommands(db, projectId)
      return { settings, inForce, awaitingTrust: [...Object.values(withheld), ...servers], problem: withMcp(problem) }
    } catch (error) {
      if (!(error instanceof PleachError)) throw error
      return { settings, inForce: settings, awaitingTrust: servers, problem: withMcp(error.message) }
    }
  },
  saveSettings({ db, approvals }, { projectId, settings }) {
    saveProjectSettings(db, projectId, settings)
    approvals.allowMoot()
  },
  refs({ db }, { projectId }) {
    const repository = getProjectRepository(db, projectId)
    return repository ? listRefs(repository) : []
  },
})
