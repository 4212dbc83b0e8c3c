import { toast } from 'sonner'
import type { RevertInput } from '../../shared/contract/operations.ts'
import type { Commit, Outcome } from '../../shared/sessions.ts'
import { setComposerText } from '../chat/actions.ts'
import { api } from '../host/api.ts'
import { useProjects } from '../projects/store.ts'
import { currentBranch, currentWorkspaceId, useSession } from '../sessions/store.ts'
import { reportError } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { withConsent } from './consent.ts'
import { useOperationDialogs, type MergeRequest, type PlanRequest } from './dialogs.ts'

type Planned = Omit<PlanRequest, 'id' | 'settle'>

function preview(planned: Planned): Promise<Outcome | null> {
  useOperationDialogs.getState().plan?.settle(null)
  return new Promise((resolve) => {
    function settle(applied: Outcome | null): void {
      useOperationDialogs.setState({ plan: null })
      resolve(applied)
    }
    useOperationDialogs.setState({ plan: { ...planned, id: crypto.randomUUID(), settle } })
  })
}

/** A clean plan is applied at once, and a conflict opens its preview. Null when nothing was applied. */
async function applyOrPreview(planned: Planned): Promise<Outcome | null> {
  try {
    const outcome = await withConsent((stopRunning) => planned.run({ stopRunning }))
    return outcome?.status === 'conflict' ? await preview(planned) : outcome
  } catch (error) {
    reportError(error)
    return null
  }
}

let lastToast: string | number | undefined

function showToast(text: string, operationId: string | null, offer: 'Undo' | 'Redo', description?: string): void {
  const act = offer === 'Undo' ? undoOperation : redoOperation
  const action = operationId ? { label: offer, onClick: () => void act(operationId) } : undefined
  // One at a time, so that Undo always means what just happened.
  if (lastToast !== undefined) toast.dismiss(lastToast)
  lastToast = toast(text, { action, description, duration: 15_000 })
}

/** Says what an operation did, and offers to undo it. */
export function announce(text: string, operationId: string | null): void {
  showToast(text, operationId, 'Undo')
}

export function announceOutcome(outcome: Outcome | null, offer: 'Undo' | 'Redo' = 'Undo'): void {
  if (!outcome) return
  const [first, ...others] = outcome.skipped
  const more = others.length > 0 ? `, and ${plural(others.length, 'other path')}` : ''
  showToast(outcome.text, outcome.operationId, offer, first && `Left alone: ${first.path} (${first.reason})${more}`)
}

export async function revertCommit(commit: Commit, only?: Pick<RevertInput, 'files' | 'hunk'>): Promise<void> {
  // In a fork, an inherited turn is taken back in the fork alone.
  const askedFrom = currentWorkspaceId(useSession.getState())
  const planned: Planned = {
    title: `Revert “${commit.title}”`,
    description: commit.previewRevert
      ? 'This turn may hold edits that are not the agent’s. Check what will be taken back.'
      : 'Later changes overlap this turn’s. Nothing is written until you choose.',
    verb: 'Revert',
    optionalPaths: commit.previewRevert && !only ? commit.files.map(({ path }) => path) : [],
    run: (options) => api.operations.revert({ id: commit.id, askedFrom, ...only, ...options }),
  }
  announceOutcome(await (commit.previewRevert && !only ? preview(planned) : applyOrPreview(planned)))
}

export async function restoreCommit(commit: Commit): Promise<void> {
  const outcome = await applyOrPreview({
    title: `Redo “${commit.title}”`,
    description: 'Later changes overlap this turn’s. Nothing is written until you choose.',
    verb: 'Redo',
    run: (options) => api.operations.restore({ id: commit.id, ...options }),
  })
  announceOutcome(outcome)
}

/** True once applied. Unless `quiet`, the first prompt that was set aside returns to the composer. */
export async function rewindTo(commitId: string, branchId: string, { quiet = false } = {}): Promise<boolean> {
  let prompt = ''
  const outcome = await preview({
    title: 'Rewind',
    description: 'Return to this point. Later turns stay in the graph as a branch.',
    verb: 'Rewind',
    async run(options) {
      const rewound = await api.operations.rewind({ id: commitId, branchId, ...options })
      prompt = rewound.prompt
      return rewound
    },
  })
  announceOutcome(outcome)
  if (outcome && prompt && !quiet) setComposerText(branchId, prompt)
  return outcome !== null
}

async function stepHistory(verb: 'Undo' | 'Redo', id: string | undefined): Promise<void> {
  const workspaceId = currentWorkspaceId(useSession.getState()) ?? useProjects.getState().workspaces[0]?.id
  if (workspaceId === undefined) return reportError(`There is nothing to ${verb.toLowerCase()}: no project is open.`)
  const outcome = await applyOrPreview({
    title: verb,
    description: 'Later changes overlap this operation’s. Nothing is written until you choose.',
    verb,
    run: (options) => api.operations[verb === 'Undo' ? 'undo' : 'redo']({ workspaceId, id, ...options }),
  })
  announceOutcome(outcome, verb === 'Undo' ? 'Redo' : 'Undo')
}

export function undoOperation(id?: string): Promise<void> {
  return stepHistory('Undo', id)
}

export function redoOperation(id?: string): Promise<void> {
  return stepHistory('Redo', id)
}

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
