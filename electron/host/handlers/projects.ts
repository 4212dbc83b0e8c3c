import { existsSync } from 'node:fs'
import { compact } from 'es-toolkit'
import { PleachError } from '../../../shared/errors.ts'
import { mcpProblems } from '../../agents/mcp/config.ts'
import { listRefs } from '../../git/refs.ts'
import { relocateProject } from '../../graph/relocate.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { planMove } from '../../workspaces/projects/relocate.ts'
import { createSample } from '../../workspaces/projects/sample.ts'
import { createScratch } from '../../workspaces/projects/scratch.ts'
import { readCommands } from '../../workspaces/projects/settings.ts'
import { syncWithGit } from '../../workspaces/projects/sync.ts'
import { proposeCommands } from '../../workspaces/setup/propose.ts'
import { retrySetup } from '../../workspaces/setup/setup.ts'
import { handle } from '../implementer.ts'
import { showWaiting, trustProject, waitingForTrust } from '../trust.ts'

export const projects = handle('projects', {
  list({ db, workspaces, background }) {
    const open = db.projects.list()
    // What changed in git meanwhile follows as events.
    for (const { id, name } of open) background(`Listing the worktrees of ${name}`, syncWithGit(db, workspaces, id))
    return {
      projects: open,
      workspaces: open.flatMap(({ id }) => db.workspaces.list(id)),
      progress: workspaces.progress,
      missing: open.filter(({ directory }) => !existsSync(directory)).map(({ id }) => id),
    }
  },
  open: ({ db, workspaces }, { directory }) => openDirectory(db, workspaces, directory),
  createSample: async ({ db, home, workspaces }) => openDirectory(db, workspaces, await createSample(home)),
  createScratch: async ({ db, home, workspaces }) => openDirectory(db, workspaces, await createScratch(db, home)),
  relocate: async ({ db, workspaces, locks }, { projectId, directory }) =>
    relocateProject(db, workspaces, locks, await planMove(db, projectId, directory)),
  async close({ db, locks, workspaces, languageServers, mcpServers }, { projectId }) {
    db.projects.setOpen(db.projects.get(projectId).id, false)
    await Promise.all(db.branches.ofProject(projectId).map(({ id }) => locks.stop(id)))
    await Promise.all(db.workspaces.list(projectId).map(({ id }) => workspaces.get(id).services.stop('run')))
    await Promise.all(db.workspaces.list(projectId).map(({ directory }) => languageServers.closeIn(directory)))
    await Promise.all(db.workspaces.list(projectId).map(({ directory }) => mcpServers.closeIn(directory)))
  },
  async trust({ db, workspaces, environment, mcpServers }, { projectId, trusted, shown }) {
    if (trusted) await trustProject({ db, mcpServers }, projectId, await environment(), shown)
    else db.projects.setTrusted(projectId, false)
    await mcpServers.review()
    // They may have failed for want of it.
    for (const server of db.workspaces.list(projectId).flatMap((record) => mcpServers.of(record)))
      if (server.state === 'failed') await server.stop('the trust in its project has changed.')
    for (const { id, status, setup } of trusted ? db.workspaces.list(projectId) : []) {
      const workspace = workspaces.get(id)
      // Trust is for the command's text, not for what an agent has made it run.
      if (status === 'ready' && setup === 'untrusted')
        await retrySetup(db, workspace, await environment(), { confined: workspace.holdsAgentsWork })
    }
    return db.projects.get(projectId)
  },
  async settings({ db, environment, mcpServers }, { projectId }) {
    const { directory } = db.projects.get(projectId)
    // The user's own, without the file's: a form that saves them back must not make the file's commands the user's.
    const settings = db.projects.settingsOf(projectId)
    const env = await environment()
    const waiting = showWaiting(db, projectId, await waitingForTrust({ db, mcpServers }, projectId, env))
    const trust = { waiting, awaitingTrust: waiting.map(({ text }) => text) }
    const problems = await mcpProblems({ root: directory, env })
    const withMcp = (problem: string | null): string | null => compact([problem, ...problems]).join('\n') || null
    try {
      const { inForce, problem } = await readCommands(db, projectId)
      return { settings, inForce, ...trust, problem: withMcp(problem) }
    } catch (error) {
      if (!(error instanceof PleachError)) throw error
      return { settings, inForce: settings, ...trust, problem: withMcp(error.message) }
    }
  },
  saveSettings({ db, approvals }, { projectId, settings }) {
    db.projects.saveSettings(projectId, settings)
    approvals.allowMoot()
  },
  proposeCommands: ({ db }, { projectId }) => proposeCommands(db.projects.get(projectId).directory),
  refs({ db }, { projectId }) {
    const repository = db.projects.repositoryOf(projectId)
    return repository ? listRefs(repository) : []
  },
})
