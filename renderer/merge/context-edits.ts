import type { MergeOutcome } from '../../shared/contract/operations.ts'
import type { ContextDraft } from '../../shared/review-drafts.ts'
import { dropDrafts, keepDraft, useReviewDrafts } from '../review/drafts.ts'

export type Carried = MergeOutcome['carried'][number]

const idOf = (branchId: string): string => `context ${branchId}`

export function contextEditOf(branchId: string): ContextDraft | undefined {
  const draft = useReviewDrafts.getState().get(idOf(branchId))
  return draft?.type === 'context' ? draft : undefined
}

export function editContext({ branchId, context }: Carried, text: string): void {
  const original = contextEditOf(branchId)?.original ?? context
  if (text === context) dropContextEdits([branchId])
  else keepDraft({ type: 'context', id: idOf(branchId), branchId, original, text })
}

export function dropContextEdits(branchIds: readonly string[]): void {
  dropDrafts(branchIds.map(idOf))
}

/** The context to carry, by branch id, where the user changed it. */
export function editedContexts(branchIds: readonly string[]): Record<string, string> {
  const edits = branchIds.flatMap((branchId) => contextEditOf(branchId) ?? [])
  return Object.fromEntries(edits.map(({ branchId, text }) => [branchId, text]))
}
