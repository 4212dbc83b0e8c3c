import { create } from 'zustand'
import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { attempt } from '../ui/errors.ts'

/** By id. Every change goes to the host at once, so that neither a crash nor a restart loses a word. */
export const useReviewDrafts = create<ReadonlyMap<string, ReviewDraft>>(() => new Map())

let loaded = false

/** A view that shows drafts waits for this, so nothing is typed before they are there. */
export async function loadDrafts(): Promise<void> {
  const stored = loaded ? [] : await api.review.drafts()
  if (!loaded) useReviewDrafts.setState(new Map(stored.map((draft) => [draft.id, draft])), true)
  loaded = true
}

const saving = new Set<string>()
/** Changed since the host last had them. */
const unsaved = new Set<string>()

/** One save of a draft at a time: what is typed meanwhile follows as one more. */
async function save(id: string): Promise<void> {
  unsaved.add(id)
  if (saving.has(id)) return
  const draft = useReviewDrafts.getState().get(id)
  saving.add(id)
  await (draft ? api.review.saveDraft({ draft }) : api.review.dropDraft({ id })).finally(() => saving.delete(id))
  if (useReviewDrafts.getState().get(id) === draft) unsaved.delete(id)
  else await save(id)
}

// What was typed while one host gave way to another goes to the new one.
onEvent(({ type }) => {
  if (type === 'connected') for (const id of unsaved) attempt(save(id))
})

export function keepDraft(draft: ReviewDraft): void {
  useReviewDrafts.setState((drafts) => new Map(drafts).set(draft.id, draft), true)
  attempt(save(draft.id))
}

export function dropDrafts(ids: readonly string[]): void {
  const drafts = new Map(useReviewDrafts.getState())
  const dropped = ids.filter((id) => drafts.delete(id))
  useReviewDrafts.setState(drafts, true)
  for (const id of dropped) attempt(save(id))
}
