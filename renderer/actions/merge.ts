import type { Branch } from '../../shared/sessions.ts'
import { useOperationDialogs, type MergeRequest } from '../dialogs/operations.ts'
import { takerOf } from '../state/holders.ts'
import { currentBranch, useSession } from '../state/session.ts'

/** A branch's work goes to its parent, or to the branch that has since taken the parent's. */
function targetOf(branches: readonly Branch[], branch: Branch | undefined): string | undefined {
  const parent = branches.find(({ id }) => id === branch?.parentBranchId)
  return parent && takerOf(branches, parent).id
}

/** Opens a merge's preview. By default a branch goes to its parent, and a parent takes its finished sub-agents. */
export function openMerge(request: Partial<MergeRequest> = {}): void {
  const state = useSession.getState()
  const current = currentBranch(state)
  if (!state.session || !current) return
  const finished = state.branches
    .filter((branch) => branch.status === 'done' && targetOf(state.branches, branch) === (request.into ?? current.id))
    .map(({ id }) => id)
  const goesUp = finished.length === 0 && current.parentBranchId !== null && request.into === undefined
  const branches = request.branches ?? (goesUp ? [current.id] : finished)
  const first = state.branches.find(({ id }) => id === branches[0])
  const candidates = [request.into, targetOf(state.branches, first), current.id, ...state.branches.map(({ id }) => id)]
  const into = candidates.find((id) => id && !branches.includes(id)) ?? state.session.mainBranchId
  useOperationDialogs.setState({ merge: { into, branches: branches.filter((id) => id !== into), page: request.page } })
}

export function openBestOf(groupId: string): void {
  useOperationDialogs.setState({ bestOfGroupId: groupId })
}
