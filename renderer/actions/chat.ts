import { create } from 'zustand'
import type { Image } from '../../shared/messages.ts'
import { editMessage, keepWhileSending, type Message } from '../state/drafts.ts'
import { api } from '../host/api.ts'
import { openDialog } from '../dialogs/current.ts'
import { showInGraph } from '../state/graph-selection.ts'
import { showChat, showDetails, useLayout } from '../state/layout.ts'
import { openSession, selectBranch, useSession } from '../state/session.ts'

export function openSpawn(target: { branchId: string; fromCommitId?: string }): void {
  openDialog({ type: 'spawn', ...target })
}

/** The branch whose composer should take the focus as soon as it is on show. */
export const useFocusRequest = create<string | null>(() => null)

export function focusComposer(branchId: string): void {
  selectBranch(branchId)
  showChat()
  useFocusRequest.setState(branchId, true)
}

/** Puts `text` in a branch's composer, and what was there beside it. */
export function setComposerText(branchId: string, text: string, images: Image[] = []): void {
  editMessage(branchId, { text, images })
  focusComposer(branchId)
}

/** Stops a branch's turn. Its queued messages come back unsent. */
export async function stopBranch(branchId: string): Promise<void> {
  const unsent = await api.turns.stop({ branchId })
  if (unsent.length > 0) focusComposer(branchId)
}

/** The commit that the chat should scroll to and mark, until the user leaves its branch or sends a message. */
export const useRevealed = create<{ branchId: string; commitId: string } | null>(() => null)

useSession.subscribe(({ branchId }, before) => branchId !== before.branchId && useRevealed.setState(null, true))

/** Goes to a commit in the chat and in the graph. With the graph alone on show, its messages open beside it. */
export async function revealCommit(place: { sessionId: string; branchId: string; commitId: string }): Promise<void> {
  await openSession(place.sessionId, place.branchId)
  useRevealed.setState(place, true)
  useSession.setState({ selectedCommitId: place.commitId })
  showInGraph(place.commitId)
  if (useLayout.getState().view === 'graph') showDetails('commit')
}

/** Rises each time that the chat should go back to its end. */
export const useEndRequests = create<number>(() => 0)

export function showLatest(): void {
  useRevealed.setState(null, true)
  showInGraph(null)
  useEndRequests.setState((count) => count + 1, true)
}

export async function sendMessage(branchId: string, message: Message, { steer = false } = {}): Promise<void> {
  showLatest()
  await keepWhileSending(branchId, message, () =>
    api.turns.send({ branchId, prompt: message.text, images: message.images, steer }),
  )
}
