import { toast } from 'sonner'
import { thisMachine } from '../../shared/machines.ts'
import type { Project } from '../../shared/projects.ts'
import { openDialog } from '../dialogs/current.ts'
import { api, apiOf, localApi } from '../host/api.ts'
import { machineOf } from '../host/origins.ts'
import { openSession } from '../state/session.ts'
import { loadProjects, useProjects } from '../state/projects.ts'
import { useTour } from '../state/tour.ts'
import { confirm } from '../ui/confirm.tsx'

/** Opens the latest session in a folder, or starts one. */
export async function openDirectory(directory: string, machineId: string): Promise<void> {
  const { session, branch } = await apiOf(machineId).sessions.locate({ directory })
  await openSession(session.id, branch.id)
}

/** Brings a project back into the sidebar, if it was closed. */
export async function reopenProject({ id, directory }: Project): Promise<void> {
  if (useProjects.getState().projects.some((project) => project.id === id)) return
  await apiOf(machineOf(id)).projects.open({ directory })
  await loadProjects(machineOf(id))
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
  if (directory) await openDirectory(directory, thisMachine)
}

export function pickFolderOn(machineId: string): void {
  openDialog({ type: 'pick-folder', machineId, pick: (directory) => openDirectory(directory, machineId) })
}

/** A path from another machine is only text here: nothing opens it. */
export async function copyPath(directory: string): Promise<void> {
  await navigator.clipboard.writeText(directory)
  toast('Copied the path.')
}

export async function openSample(): Promise<void> {
  const { project, workspace } = await localApi.projects.createSample()
  useTour.setState({ projectId: project.id })
  await openDirectory(workspace.directory, thisMachine)
}

/** Asks where a project's folder went, and follows it there. */
export async function locateProject({ id: projectId }: Project): Promise<void> {
  const machineId = machineOf(projectId)
  async function pick(picked: string): Promise<void> {
    const { name, directory } = await api.projects.relocate({ projectId, directory: picked })
    await loadProjects(machineId)
    toast(`${name} is now in ${directory}.`)
  }
  if (machineId !== thisMachine) return openDialog({ type: 'pick-folder', machineId, pick })
  const picked = await window.desktop.pickFolder()
  if (picked) await pick(picked)
}

/** The user may have moved a project, switched a branch or added a worktree elsewhere. Most of that arrives as events. */
export async function refreshWorktrees(machineId: string): Promise<void> {
  const { missing } = await apiOf(machineId).projects.list()
  useProjects.setState((state) => ({
    missing: [...state.missing.filter((id) => machineOf(id) !== machineId), ...missing],
  }))
}
