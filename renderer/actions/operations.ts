import { toast } from 'sonner'
import type { RevertInput } from '../../shared/contract/operations.ts'
import type { Commit, Outcome } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { plural } from '../ui/format.ts'
import { setComposerText } from './chat.ts'
import { applyOrPreview, preview, type Planned } from './plans.ts'

/** An operation, on its own branch unless another is named, or else the latest of a branch. */
type Step = { id: string; branchId?: string } | { branchId: string }

let lastToast: string | number | undefined

function showToast(text: string, step: Step | null, offer: 'Undo' | 'Redo', description?: string): void {
  const act = offer === 'Undo' ? undoOperation : redoOperation
  const action = step ? { label: offer, onClick: () => void act(step) } : undefined
  // One at a time, so that Undo always means what just happened.
  if (lastToast !== undefined) toast.dismiss(lastToast)
  lastToast = toast(text, { action, description, duration: 15_000 })
}

/** Says what an operation did, and offers to undo it. */
export function announce(text: string, operationId: string | null): void {
  showToast(text, operationId ? { id: operationId } : null, 'Undo')
}

/** The offer holds for the branch that changed, whichever is on show by then. */
export function announceOutcome(outcome: Outcome | null, branchId?: string, offer: 'Undo' | 'Redo' = 'Undo'): void {
  if (!outcome) return
  const [first, ...others] = outcome.skipped
  const more = others.length > 0 ? `, and ${plural(others.length, 'other path')}` : ''
  const skipped = first && `Left alone: ${first.path} (${first.reason})${more}`
  if (outcome.id === null) showToast('Nothing was changed', null, offer, [outcome.text, skipped].join(' '))
  else showToast(outcome.text, outcome.operationId ? { id: outcome.operationId, branchId } : null, offer, skipped)
}

/** Takes a commit back on one branch. Any other that has the commit keeps it. */
export async function revertCommit(
  commit: Commit,
  branchId: string,
  only?: Pick<RevertInput, 'files' | 'hunk' | 'unsure'>,
): Promise<void> {
  const planned: Planned = {
    title: `Revert “${commit.title}”`,
    description: commit.previewRevert
      ? 'This turn may hold edits that are not the agent’s. Check what will be taken back.'
      : 'Later changes overlap this turn’s. Nothing is written until you choose.',
    verb: 'Revert',
    optionalPaths: commit.previewRevert && !only ? commit.files.map(({ path }) => path) : [],
    run: (options, call) => api.operations.revert({ id: commit.id, branchId, ...only, ...options }, call),
  }
  announceOutcome(await (commit.previewRevert && !only ? preview(planned) : applyOrPreview(planned)), branchId)
}

export async function restoreCommit(commit: Commit, branchId: string): Promise<void> {
  const outcome = await applyOrPreview({
    title: `Redo “${commit.title}”`,
    description: 'Later changes overlap this turn’s. Nothing is written until you choose.',
    verb: 'Redo',
    run: (options, call) => api.operations.restore({ id: commit.id, branchId, ...options }, call),
  })
  announceOutcome(outcome, branchId)
}

/** True once applied. Unless `quiet`, the first prompt that was set aside returns to the composer. */
export async function rewindTo(commitId: string, branchId: string, { quiet = false } = {}): Promise<boolean> {
  let prompt = ''
  const outcome = await preview({
    title: 'Rewind',
    description: 'Return to this point. Later turns stay in the graph as a branch.',
    verb: 'Rewind',
    async run(options, call) {
      const rewound = await api.operations.rewind({ id: commitId, branchId, ...options }, call)
      prompt = rewound.prompt
      return rewound
    },
  })
  announceOutcome(outcome, branchId)
  if (outcome && prompt && !quiet) setComposerText(branchId, prompt)
  return outcome !== null
}

async function stepHistory(verb: 'Undo' | 'Redo', step: Step): Promise<void> {
  const outcome = await applyOrPreview({
    title: verb,
    description: 'Later changes overlap this operation’s. Nothing is written until you choose.',
    verb,
    run: (options, call) => api.operations[verb === 'Undo' ? 'undo' : 'redo']({ ...step, ...options }, call),
  })
  announceOutcome(outcome, step.branchId, verb === 'Undo' ? 'Redo' : 'Undo')
}

export function undoOperation(step: Step): Promise<void> {
  return stepHistory('Undo', step)
}

export function redoOperation(step: Step): Promise<void> {
  return stepHistory('Redo', step)
}
