import { toast } from 'sonner'
import type { Project } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { openSession } from '../state/session.ts'
import { loadProjects, useProjects } from '../state/projects.ts'
import { useTour } from '../state/tour.ts'
import { confirm } from '../ui/confirm.tsx'

/** Opens the latest session in a folder, or starts one. */
export async function openDirectory(directory: string): Promise<void> {
  const { session, branch } = await api.sessions.locate({ directory })
  await openSession(session.id, branch.id)
}

/** Brings a project back into the sidebar, if it was closed. */
export async function reopenProject({ id, directory }: Project): Promise<void> {
  if (useProjects.getState().projects.some((project) => project.id === id)) return
  await api.projects.open({ directory })
  await loadProjects()
}

/** Closing stops the project's agents, so it asks first if there are any. */
export async function closeProject({ id: projectId, name }: Project): Promise<void> {
  const isBusy = useProjects.getState().sessions.some((it) => it.projectId === projectId && it.activity !== 'idle')
  const question = {
    title: `Close ${name}?`,
    text: 'An agent is still working in it, and will be stopped. What it has done so far is kept.',
    action: 'Stop and close',
  }
  if (!isBusy || (await confirm(question))) await api.projects.close({ projectId })
}

export async function pickFolder(): Promise<void> {
  const directory = await window.desktop.pickFolder()
  if (directory) await openDirectory(directory)
}

export async function openSample(): Promise<void> {
  const { project, workspace } = await api.projects.createSample()
  useTour.setState({ projectId: project.id })
  await openDirectory(workspace.directory)
}

/** Asks where a project's folder went, and follows it there. */
export async function locateProject({ id: projectId }: Project): Promise<void> {
  const picked = await window.desktop.pickFolder()
  if (!picked) return
  const { name, directory } = await api.projects.relocate({ projectId, directory: picked })
  await loadProjects()
  toast(`${name} is now in ${directory}.`)
}

/** The user may have moved a project, switched a branch or added a worktree elsewhere. Most of that arrives as events. */
export async function refreshWorktrees(): Promise<void> {
  const { missing } = await api.projects.list()
  useProjects.setState({ missing })
}
