import { create } from 'zustand'
import type { WorktreeOwner } from '../../shared/contract/sessions.ts'
import type { PleachEvent } from '../../shared/events.ts'
import type { Project, Workspace, WorktreeProgress } from '../../shared/projects.ts'
import type { Session } from '../../shared/sessions.ts'
import { apiOf } from '../host/api.ts'
import { onEvent, readWithEvents } from '../host/events.ts'
import { withItem, withoutItem } from '../host/lists.ts'
import { machineOf } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'
import { onMachineRemoved } from './machines.ts'

export interface Projects {
  projects: Project[]
  workspaces: Workspace[]
  sessions: Session[]
  /** The sub-agents and forks that have a worktree. */
  owners: WorktreeOwner[]
  progress: WorktreeProgress[]
  /** The ids of the projects whose folder is gone. */
  missing: string[]
}

const none: Projects = { projects: [], workspaces: [], sessions: [], owners: [], progress: [], missing: [] }

/** The open projects of every machine, with their workspaces and sessions. */
export const useProjects = create<Projects>(() => none)

/** `state` with what a machine has now, in place of what it had. */
function withMachine(state: Projects, machineId: string, its: Projects): Projects {
  function merged<Item>(all: Item[], own: Item[], idOf: (item: Item) => string): Item[] {
    const isIts = (item: Item): boolean => machineOf(idOf(item)) === machineId
    return [...all.filter((item) => !isIts(item)), ...own.filter(isIts)]
  }
  return {
    projects: merged(state.projects, its.projects, ({ id }) => id),
    workspaces: merged(state.workspaces, its.workspaces, ({ projectId }) => projectId),
    sessions: merged(state.sessions, its.sessions, ({ projectId }) => projectId),
    owners: merged(state.owners, its.owners, ({ id }) => id),
    progress: merged(state.progress, its.progress, ({ workspaceId }) => workspaceId),
    missing: merged(state.missing, its.missing, (id) => id),
  }
}

function reduce(state: Projects, { type, properties }: PleachEvent): Projects {
  switch (type) {
    case 'project.changed':
      return { ...state, projects: withItem(state.projects, properties.project) }
    case 'project.closed':
      return {
        ...state,
        projects: withoutItem(state.projects, properties.projectId),
        workspaces: state.workspaces.filter(({ projectId }) => projectId !== properties.projectId),
        sessions: state.sessions.filter(({ projectId }) => projectId !== properties.projectId),
      }
    case 'workspace.changed':
      return properties.workspace.status === 'removed'
        ? { ...state, workspaces: withoutItem(state.workspaces, properties.workspace.id) }
        : { ...state, workspaces: withItem(state.workspaces, properties.workspace) }
    case 'workspace.progress': {
      const others = state.progress.filter(({ workspaceId }) => workspaceId !== properties.workspaceId)
      return { ...state, progress: properties.progress ? [...others, properties.progress] : others }
    }
    case 'session.changed':
      return { ...state, sessions: withItem(state.sessions, properties.session) }
    case 'session.deleted':
      return {
        ...state,
        sessions: withoutItem(state.sessions, properties.sessionId),
        owners: state.owners.filter(({ sessionId }) => sessionId !== properties.sessionId),
      }
    case 'branch.changed': {
      const { branch } = properties
      const known = state.owners.find(({ id }) => id === branch.id)
      const isSame = known?.workspaceId === branch.workspaceId && known.label === branch.label
      const canOwn = branch.kind === 'sub-agent' || branch.kind === 'fork'
      return canOwn && !isSame ? { ...state, owners: withItem(state.owners, branch) } : state
    }
    case 'branch.deleted':
      return { ...state, owners: withoutItem(state.owners, properties.branchId) }
    default:
      return state
  }
}

export async function loadProjects(machineId: string): Promise<void> {
  const api = apiOf(machineId)
  const [[listed, sessions, owners], events] = await readWithEvents(
    () => Promise.all([api.projects.list(), api.sessions.list(), api.branches.withWorktrees()]),
    machineId,
  )
  const its = events.reduce(reduce, { ...listed, sessions, owners })
  useProjects.setState((state) => withMachine(state, machineId, its))
}

export function useWorkspace(id: string | null | undefined): Workspace | undefined {
  return useProjects(({ workspaces }) => workspaces.find((workspace) => workspace.id === id))
}

export function useProgress(id: string): WorktreeProgress | undefined {
  return useProjects(({ progress }) => progress.find(({ workspaceId }) => workspaceId === id))
}

export function useIsMissing(projectId: string): boolean {
  return useProjects(({ missing }) => missing.includes(projectId))
}

export function useProject(id: string | undefined): Project | undefined {
  return useProjects(({ projects }) => projects.find((project) => project.id === id))
}

/** The project's own checkout, or for a bare repository its first worktree. */
export function homeWorkspace(projectId: string): Workspace {
  const own = useProjects.getState().workspaces.filter((workspace) => workspace.projectId === projectId)
  const home = own.find(({ kind }) => kind === 'local') ?? own[0]
  if (!home) throw new Error('This project has no workspace left. Create a worktree from its menu.')
  return home
}

onMachineRemoved((machineId) => useProjects.setState((state) => withMachine(state, machineId, none)))

onEvent((event, machineId) => {
  const before = useProjects.getState()
  useProjects.setState(reduce(before, event))
  // A project that is opened again brings back its earlier workspaces and sessions.
  if (useProjects.getState().projects.length > before.projects.length) attempt(loadProjects(machineId))
})
