import { useShallow } from 'zustand/react/shallow'
import type { WorktreeOwner } from '../../shared/contract/sessions.ts'
import type { Workspace } from '../../shared/projects.ts'
import { useProjects, type Projects } from '../state/projects.ts'

/** A worktree belongs to the session of its sub-agent or fork, or else to the only session that works in it. */
function owningSessionId({ owners, sessions }: Projects, { id, kind }: Workspace): string | null {
  if (kind === 'local') return null
  const [only, another] = sessions.filter(({ workspaceId }) => workspaceId === id)
  return owners.find(({ workspaceId }) => workspaceId === id)?.sessionId ?? (only && !another ? only.id : null)
}

const groupings = new WeakMap<Projects, Map<string, Workspace[]>>()

/** The workspaces of a session, or with a project's id those that none of its sessions owns. */
export function useWorkspacesUnder(id: string): Workspace[] {
  return useProjects(
    useShallow((state) => {
      // Every row of the sidebar asks at every change.
      const groups =
        groupings.get(state) ?? Map.groupBy(state.workspaces, (each) => owningSessionId(state, each) ?? each.projectId)
      groupings.set(state, groups)
      return groups.get(id) ?? []
    }),
  )
}

export function useOwningBranch(id: string): WorktreeOwner | undefined {
  return useProjects(({ owners }) => owners.find(({ workspaceId }) => workspaceId === id))
}

/** The label of its sub-agent or fork, whose worktree has a generated name. */
export function useReadableName(workspace: Workspace | undefined): string {
  return useOwningBranch(workspace?.id ?? '')?.label ?? workspace?.name ?? ''
}
