import { create } from 'zustand'
import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { keep, kept } from '../host/kept.ts'
import { isRemote, machineFor, machineOf, noteOrigins, useShownMachine } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'

/** By id. Every change goes to the host at once, so that neither a crash nor a restart loses a word. */
export const useReviewDrafts = create<ReadonlyMap<string, ReviewDraft>>(() => new Map())

const loaded = new Set<string>()

/** What another machine may not have yet, by id; null for a draft that was dropped. */
function keptFor(machineId: string): Record<string, ReviewDraft | null> {
  return (kept(`review ${machineId}`) as Record<string, ReviewDraft | null> | null) ?? {}
}

/** With undefined, its machine has it. */
function keepHere(id: string, draft: ReviewDraft | null | undefined): void {
  if (!isRemote(id)) return
  const all = Object.entries({ ...keptFor(machineOf(id)), [id]: draft }).filter(([, each]) => each !== undefined)
  keep(`review ${machineOf(id)}`, all.length > 0 ? Object.fromEntries(all) : null)
}

/** A view that shows drafts waits for this, so nothing is typed before they are there. */
export async function loadDrafts(): Promise<void> {
  const machineId = useShownMachine.getState()
  const stored = loaded.has(machineId) ? [] : await api.review.drafts()
  if (loaded.has(machineId)) return
  loaded.add(machineId)
  useReviewDrafts.setState((drafts) => new Map([...drafts, ...stored.map((draft) => [draft.id, draft] as const)]), true)
  for (const [id, draft] of Object.entries(keptFor(machineId))) {
    noteOrigins(machineId, { id })
    if (draft) keepDraft(draft)
    else dropDrafts([id])
  }
}

const saving = new Set<string>()
/** Changed since the host last had them. */
const unsaved = new Set<string>()

/** One save of a draft at a time: what is typed meanwhile follows as one more. */
async function save(id: string): Promise<void> {
  unsaved.add(id)
  const draft = useReviewDrafts.getState().get(id)
  keepHere(id, draft ?? null)
  if (saving.has(id)) return
  saving.add(id)
  await (draft ? api.review.saveDraft({ draft }) : api.review.dropDraft({ id })).finally(() => saving.delete(id))
  if (useReviewDrafts.getState().get(id) !== draft) return save(id)
  unsaved.delete(id)
  keepHere(id, undefined)
}

// What was typed while one host gave way to another goes to the new one.
onEvent(({ type }) => {
  if (type === 'connected') for (const id of unsaved) attempt(save(id))
})

export function keepDraft(draft: ReviewDraft): void {
  // The page chose its id, so the other ids in it say whose it is.
  noteOrigins(machineFor(draft), draft)
  useReviewDrafts.setState((drafts) => new Map(drafts).set(draft.id, draft), true)
  attempt(save(draft.id))
}

export function dropDrafts(ids: readonly string[]): void {
  const drafts = new Map(useReviewDrafts.getState())
  const dropped = ids.filter((id) => drafts.delete(id))
  useReviewDrafts.setState(drafts, true)
  for (const id of dropped) attempt(save(id))
}
