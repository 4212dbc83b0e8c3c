import { toast } from 'sonner'
import type { RevertInput } from '../../shared/contract/operations.ts'
import type { Commit, Outcome } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { useProjects } from '../state/projects.ts'
import { currentWorkspaceId, useSession } from '../state/session.ts'
import { reportError } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { setComposerText } from './chat.ts'
import { applyOrPreview, preview, type Planned } from './plans.ts'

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
