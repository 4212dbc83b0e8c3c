import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { PleachEvent } from '../../shared/events.ts'
import type { Branch, Clash, Session } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { onEvent, readWithEvents } from '../host/events.ts'
import { withItem, withoutItem } from '../host/lists.ts'
import { machineOf, showMachine } from '../host/origins.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { closeFind, showInGraph } from './graph-selection.ts'
import { showDetails } from './layout.ts'
import { onMachineRemoved } from './machines.ts'
import { attempt } from '../ui/errors.ts'

interface OpenSession {
  session: Session | null
  branches: Branch[]
  clashes: Clash[]
  /** The branch whose chat is on show. */
  branchId: string | null
  selectedCommitId: string | null
}

const closed: OpenSession = { session: null, branches: [], clashes: [], branchId: null, selectedCommitId: null }

export const useSession = create<OpenSession>(() => closed)

/** Where the window returns to after a restart. */
export const useLastPlace = create<{ machineId?: string; sessionId?: string; branchId?: string }>()(
  persist(() => ({}), { name: 'place' }),
)

useSession.subscribe(({ session, branchId }, before) => {
  if (branchId === before.branchId) return
  const machineId = machineOf(session?.id)
  showMachine(machineId)
  useLastPlace.setState({ machineId, sessionId: session?.id, branchId: branchId ?? undefined })
  const arrived = session?.id !== before.session?.id
  if (arrived && before.session) closeFind()
  showInGraph(arrived && branchId === session?.mainBranchId ? null : branchId)
})

function reduce(state: OpenSession, { type, properties }: PleachEvent): OpenSession {
  const { session } = state
  if (!session) return state
  switch (type) {
    case 'session.changed':
      return properties.session.id === session.id ? { ...state, session: properties.session } : state
    case 'session.deleted':
      return properties.sessionId === session.id ? closed : state
    case 'project.closed':
      return properties.projectId === session.projectId ? closed : state
    case 'branch.changed':
      if (properties.branch.sessionId !== session.id) return state
      return { ...state, branches: withItem(state.branches, properties.branch) }
    case 'branch.deleted':
      return {
        ...state,
        branches: withoutItem(state.branches, properties.branchId),
        branchId: state.branchId === properties.branchId ? session.mainBranchId : state.branchId,
      }
    case 'forecast.changed':
      return properties.sessionId === session.id ? { ...state, clashes: properties.clashes } : state
    default:
      return state
  }
}

onEvent((event) => useSession.setState((state) => reduce(state, event)))
onMachineRemoved(
  (machineId) => machineId === machineOf(useSession.getState().session?.id) && useSession.setState(closed),
)

// Reading a session has the host forecast its conflicts again, and the result comes as an event.
onOutsideChanges(() => {
  const { session } = useSession.getState()
  if (session) attempt(api.sessions.get({ sessionId: session.id }))
})

let latestOpening = 0

export async function openSession(sessionId: string, branchId?: string): Promise<void> {
  const opening = ++latestOpening
  const [detail, events] = await readWithEvents(() => api.sessions.get({ sessionId }))
  if (opening !== latestOpening) return
  const branch = detail.branches.find(({ id }) => id === branchId)
  const opened: OpenSession = { ...detail, branchId: branch?.id ?? detail.session.mainBranchId, selectedCommitId: null }
  useSession.setState(events.reduce(reduce, opened))
}

export function selectBranch(branchId: string): void {
  useSession.setState({ branchId })
}

/** Shows a commit in the right pane's Commit tab, and in the graph. */
export function selectCommit(selectedCommitId: string | null): void {
  useSession.setState({ selectedCommitId })
  showInGraph(selectedCommitId)
  if (selectedCommitId) showDetails('commit')
}

/** A selector: `useSession(currentBranch)`. */
export function currentBranch({ branches, branchId }: OpenSession): Branch | undefined {
  return branches.find(({ id }) => id === branchId)
}

/** A selector for the current branch's workspace, or the session's while the branch has none. */
export function currentWorkspaceId(state: OpenSession): string | undefined {
  return currentBranch(state)?.workspaceId ?? state.session?.workspaceId
}
