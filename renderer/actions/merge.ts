import { useOperationDialogs, type MergeRequest } from '../dialogs/operations.ts'
import { currentBranch, useSession } from '../state/session.ts'

/** Opens a merge's preview. By default a branch goes to its parent, and a parent takes its finished sub-agents. */
export function openMerge(request: Partial<MergeRequest> = {}): void {
  const state = useSession.getState()
  const current = currentBranch(state)
  if (!state.session || !current) return
  const finished = state.branches
    .filter(({ parentBranchId, status }) => parentBranchId === (request.into ?? current.id) && status === 'done')
    .map(({ id }) => id)
  const goesUp = finished.length === 0 && current.parentBranchId !== null && request.into === undefined
  const branches = request.branches ?? (goesUp ? [current.id] : finished)
  const parentId = state.branches.find(({ id }) => id === branches[0])?.parentBranchId
  const candidates = [request.into, parentId, current.id, ...state.branches.map(({ id }) => id)]
  const into = candidates.find((id) => id && !branches.includes(id)) ?? state.session.mainBranchId
  useOperationDialogs.setState({ merge: { into, branches: branches.filter((id) => id !== into) } })
}

export function openBestOf(groupId: string): void {
  useOperationDialogs.setState({ bestOfGroupId: groupId })
}
