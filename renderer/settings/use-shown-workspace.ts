import type { Workspace } from '../../shared/projects.ts'
import { machineOf, useShownMachine } from '../host/origins.ts'
import { useProjects } from '../state/projects.ts'
import { currentBranch, currentWorkspaceId, useSession } from '../state/session.ts'

/** The workspace on show with its branch, or else the project's checkout. */
export function useShownWorkspace(projectId: string | undefined): { workspace?: Workspace; branchId?: string } {
  const shownId = useSession(currentWorkspaceId)
  const branchId = useSession((state) => currentBranch(state)?.id)
  const machineId = useShownMachine()
  const all = useProjects((state) => state.workspaces).filter((each) =>
    projectId ? each.projectId === projectId : machineOf(each.projectId) === machineId,
  )
  const workspace = all.find(({ id }) => id === shownId) ?? all.find(({ kind }) => kind === 'local') ?? all[0]
  return { workspace, branchId: workspace?.id === shownId ? branchId : undefined }
}
