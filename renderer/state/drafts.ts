import { useEffect } from 'react'
import { create } from 'zustand'
import type { Image } from '../../shared/messages.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { attempt } from '../ui/errors.ts'

export interface Message {
  readonly text: string
  readonly images: Image[]
}

const noMessage: Message = { text: '', images: [] }

/** What each branch's composer holds, by branch id. */
const useDrafts = create<Record<string, Message>>(() => ({}))

export function draftOf(branchId: string): Message {
  return useDrafts.getState()[branchId] ?? noMessage
}

function joined(messages: readonly Message[]): Message {
  return {
    text: [...new Set(messages.map(({ text }) => text))].filter(Boolean).join('\n\n'),
    images: messages.flatMap(({ images }) => images),
  }
}

/** Each save waits for the disk, so typing is saved a few times a second and not at every key. */
const savePauseMs = 250

/** Keeps the host's copy of a branch's draft in step with the composer. */
class StoredDraft {
  /** Messages that have left the composer, and that the host has not accepted yet. They are saved with the draft. */
  readonly sending = new Set<Message>()
  readonly #branchId: string
  /** Nothing is saved before the host's copy is read, or a quick first key would replace it. */
  #saved: Message | null = null
  #mayHaveNews = true
  #syncing = false
  /** Returned messages that are in the composer now, and that the next save takes off the host's list. */
  #taken: string[] = []

  constructor(branchId: string) {
    this.#branchId = branchId
  }

  async sync({ read = false } = {}): Promise<void> {
    this.#mayHaveNews ||= read
    if (this.#syncing) return
    this.#syncing = true
    try {
      while (this.#mayHaveNews || this.#differs()) {
        if (this.#mayHaveNews || !this.#saved) await this.#read()
        if (this.#differs()) await Promise.all([this.save(), new Promise((end) => setTimeout(end, savePauseMs))])
      }
    } finally {
      this.#syncing = false
    }
  }

  async save(): Promise<void> {
    if (!this.#saved || !this.#differs()) return
    const unsent = this.#unsent()
    const images = this.#hasSavedImages(unsent) ? undefined : unsent.images
    await api.branches.saveDraft({ branchId: this.#branchId, text: unsent.text, images, taken: this.#taken })
    this.#saved = unsent
    this.#taken = []
  }

  async #read(): Promise<void> {
    this.#mayHaveNews = false
    const { returned, ...saved } = await api.branches.draft({ branchId: this.#branchId })
    const news = returned.filter(({ id }) => !this.#taken.includes(id))
    useDrafts.setState({
      [this.#branchId]: joined([...news, this.#saved ? noMessage : saved, draftOf(this.#branchId)]),
    })
    this.#saved ??= saved
    this.#taken = returned.map(({ id }) => id)
  }

  #unsent(): Message {
    return joined([...this.sending, draftOf(this.#branchId)])
  }

  #hasSavedImages({ images }: Message): boolean {
    return images.length === this.#saved?.images.length && this.#saved.images.every((each, at) => each === images[at])
  }

  #differs(): boolean {
    const unsent = this.#unsent()
    return this.#taken.length > 0 || unsent.text !== this.#saved?.text || !this.#hasSavedImages(unsent)
  }
}

const stored = new Map<string, StoredDraft>()

function storedDraft(branchId: string): StoredDraft {
  const draft = stored.get(branchId) ?? new StoredDraft(branchId)
  stored.set(branchId, draft)
  return draft
}

onEvent(({ type, properties }) => {
  if (type === 'message.returned') attempt(storedDraft(properties.branchId).sync({ read: true }))
})

window.addEventListener('beforeunload', () => {
  for (const draft of stored.values()) attempt(draft.save())
})

export function useDraft(branchId: string): Message {
  useEffect(() => {
    const read = (): void => attempt(storedDraft(branchId).sync({ read: true }))
    read()
    // A host that takes the place of one that died returns what was queued there.
    return onEvent(({ type }) => type === 'connected' && read())
  }, [branchId])
  return useDrafts((drafts) => drafts[branchId] ?? noMessage)
}

export function changeDraft(branchId: string, change: Partial<Message>): void {
  useDrafts.setState({ [branchId]: { ...draftOf(branchId), ...change } })
  attempt(storedDraft(branchId).sync())
}

/** Puts a message above anything that the draft holds. */
export function addToDraft(branchId: string, message: Message): void {
  changeDraft(branchId, joined([message, draftOf(branchId)]))
}

/** Keeps `message` safe until `send` has worked. If that fails, the message is in the draft. */
export async function keepWhileSending(
  branchId: string,
  message: Message,
  send: () => Promise<unknown>,
): Promise<void> {
  const draft = storedDraft(branchId)
  draft.sending.add(message)
  if (draftOf(branchId) === message) changeDraft(branchId, noMessage)
  try {
    await send()
  } catch (error) {
    addToDraft(branchId, message)
    throw error
  } finally {
    draft.sending.delete(message)
    attempt(draft.sync())
  }
}

/** Empties the draft once a dialog has sent it, unless the user has written on meanwhile. */
export function clearSent(branchId: string, sent: Message): void {
  if (draftOf(branchId).text === sent.text) changeDraft(branchId, noMessage)
}
