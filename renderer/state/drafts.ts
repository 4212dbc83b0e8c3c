import { useEffect } from 'react'
import { create } from 'zustand'
import type { UnsentMessage } from '../../shared/contract/sessions.ts'
import type { Image } from '../../shared/messages.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { keep, kept } from '../host/kept.ts'
import { withItem, withoutItem } from '../host/lists.ts'
import { isRemote } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'

export interface Message {
  readonly text: string
  readonly images: Image[]
}

/** All that the user has written to a branch and not sent. Messages are never joined: one may be a command. */
interface Writing {
  /** What the composer holds. */
  readonly draft: Message
  /** The messages beside it. One that is `sending` is not shown, and is kept until the host has accepted it. */
  readonly unsent: readonly (UnsentMessage & { readonly sending?: boolean })[]
}

const noMessage: Message = { text: '', images: [] }
const noWriting: Writing = { draft: noMessage, unsent: [] }

const useWritings = create<Record<string, Writing>>(() => ({}))

export function isCommand({ text }: Pick<Message, 'text'>): boolean {
  return text.startsWith('!')
}

function isBlank({ text, images }: Message): boolean {
  return text.trim() === '' && images.length === 0
}

function withId({ text, images }: Message): UnsentMessage {
  return { id: crypto.randomUUID(), text, images }
}

/** What the composer held moves beside it. */
function editing({ draft, unsent }: Writing, { id, text, images }: UnsentMessage): Writing {
  return { draft: { text, images }, unsent: [...withoutItem(unsent, id), ...(isBlank(draft) ? [] : [withId(draft)])] }
}

/** A command never enters the composer unasked, where the next words typed would become part of it. */
function offering(writing: Writing, message: UnsentMessage): Writing {
  const isAlone = writing.unsent.every(({ id, sending }) => id === message.id || sending)
  return isAlone && isBlank(writing.draft) && !isCommand(message) ? editing(writing, message) : writing
}

/** The texts that a branch's host on another machine may not have yet. Images are too large to keep. */
interface Kept {
  readonly text: string
  readonly unsent: readonly Omit<UnsentMessage, 'images'>[]
  /** The draft that the host was last known to have. */
  readonly saved: string | undefined
}

/** Each save waits for the disk, so typing is saved a few times a second and not at every key. */
const savePauseMs = 250

/** Keeps the host's copy of a branch's writing in step with the window's. */
class StoredWriting {
  /** The id of a queued message that goes into the composer when the host hands it back. */
  wanted: string | null = null
  readonly #branchId: string
  /** Nothing is saved before the host's copy is read, or a quick first key would replace it. */
  #savedDraft: Message | null = null
  #savedIds = new Set<string>()
  /** Those of the latest save, which may still be under way when the page closes and saves once more. */
  #sentIds = new Set<string>()
  #mayHaveNews = true
  #syncing = false
  /** From the window's last run. */
  readonly #kept: Kept | null

  constructor(branchId: string) {
    this.#branchId = branchId
    this.#kept = kept(branchId) as Kept | null
  }

  get now(): Writing {
    const known = useWritings.getState()[this.#branchId]
    if (known || !this.#kept) return known ?? noWriting
    const { text, unsent } = this.#kept
    return { draft: { text, images: [] }, unsent: unsent.map((message) => ({ ...message, images: [] })) }
  }

  change(change: Partial<Writing>): void {
    useWritings.setState({ [this.#branchId]: { ...this.now, ...change } })
    attempt(this.sync())
    this.#keep()
  }

  async sync({ read = false } = {}): Promise<void> {
    this.#mayHaveNews ||= read
    if (this.#syncing) return
    this.#syncing = true
    try {
      while (this.#mayHaveNews || this.#differs()) {
        if (this.#mayHaveNews || !this.#savedDraft) await this.#read()
        if (this.#differs()) await Promise.all([this.save(), new Promise((end) => setTimeout(end, savePauseMs))])
      }
    } finally {
      this.#syncing = false
    }
  }

  async save(): Promise<void> {
    if (!this.#savedDraft || !this.#differs()) return
    const { draft, unsent } = this.now
    const ids = this.#ids()
    const taken = [...this.#savedIds.union(this.#sentIds).difference(ids)]
    this.#sentIds = ids
    await api.branches.saveDraft({
      branchId: this.#branchId,
      text: draft.text,
      images: draft.images === this.#savedDraft.images ? undefined : draft.images,
      taken,
      returned: unsent
        .filter(({ id }) => !this.#savedIds.has(id))
        .map(({ id, text, images }) => ({ id, text, images })),
    })
    this.#savedDraft = draft
    this.#savedIds = ids
    this.#keep()
  }

  #keep(): void {
    if (!isRemote(this.#branchId)) return
    const { draft, unsent } = this.now
    const saved = this.#savedDraft?.text ?? this.#kept?.saved
    const texts: Kept = { text: draft.text, unsent: unsent.map(({ id, text }) => ({ id, text })), saved }
    keep(this.#branchId, this.#differs() ? texts : null)
  }

  async #read(): Promise<void> {
    this.#mayHaveNews = false
    const { returned, ...saved } = await api.branches.draft({ branchId: this.#branchId })
    const known = this.#savedIds.union(this.#ids())
    const news = returned.filter(({ id }) => !known.has(id))
    let { draft } = this.now
    const isEarlierDraft = this.#kept && (saved.text === this.#kept.saved || this.#kept.text.startsWith(saved.text))
    if (!this.#savedDraft && isEarlierDraft) draft = { text: draft.text, images: [...saved.images, ...draft.images] }
    else if (!this.#savedDraft && isBlank(draft)) draft = saved
    else if (!this.#savedDraft && !isBlank(saved)) news.push(withId(saved))
    this.#savedDraft ??= saved
    this.#savedIds = new Set(returned.map(({ id }) => id))

    const writing = { draft, unsent: [...this.now.unsent, ...news] }
    const wanted = news.find(({ id }) => id === this.wanted)
    this.change(wanted ? editing(writing, wanted) : news[0] ? offering(writing, news[0]) : writing)
  }

  #ids(): Set<string> {
    return new Set(this.now.unsent.map(({ id }) => id))
  }

  #differs(): boolean {
    return this.now.draft !== this.#savedDraft || this.#savedIds.symmetricDifference(this.#ids()).size > 0
  }
}

const stored = new Map<string, StoredWriting>()

function writingOf(branchId: string): StoredWriting {
  const writing = stored.get(branchId) ?? new StoredWriting(branchId)
  stored.set(branchId, writing)
  return writing
}

onEvent(({ type, properties }) => {
  if (type === 'message.returned') attempt(writingOf(properties.branchId).sync({ read: true }))
})

window.addEventListener('beforeunload', () => {
  for (const writing of stored.values()) attempt(writing.save())
})

export function useDraft(branchId: string): Message {
  useEffect(() => {
    const read = (): void => attempt(writingOf(branchId).sync({ read: true }))
    read()
    // A host that takes the place of one that died returns what was queued there.
    return onEvent(({ type }) => type === 'connected' && read())
  }, [branchId])
  return useWritings((writings) => (writings[branchId] ?? noWriting).draft)
}

export function useUnsent(branchId: string): UnsentMessage[] {
  return useWritings((writings) => (writings[branchId] ?? noWriting).unsent).filter(({ sending }) => !sending)
}

/** How many messages are on their way to the branch's host. */
export function useSendingCount(branchId: string | null): number {
  return useWritings((writings) => writings[branchId ?? '']?.unsent.filter(({ sending }) => sending).length ?? 0)
}

export function draftOf(branchId: string): Message {
  return writingOf(branchId).now.draft
}

/** Whether the window or the host holds anything that was written to the branch and not sent. */
export async function hasWriting(branchId: string): Promise<boolean> {
  const { returned, ...saved } = await api.branches.draft({ branchId })
  const { draft, unsent } = writingOf(branchId).now
  return !isBlank(saved) || !isBlank(draft) || returned.length + unsent.length > 0
}

export function changeDraft(branchId: string, change: Partial<Message>): void {
  writingOf(branchId).change({ draft: { ...draftOf(branchId), ...change } })
}

/** Makes a message the draft. What the composer held stays beside it. */
export function editMessage(branchId: string, message: Message | UnsentMessage): void {
  const writing = writingOf(branchId)
  writing.change(editing(writing.now, { ...withId(message), ...message }))
}

export async function editQueued(branchId: string, id: string): Promise<void> {
  writingOf(branchId).wanted = id
  await api.turns.unqueue({ id, keep: true })
}

export function removeUnsent(branchId: string, id: string): void {
  const writing = writingOf(branchId)
  writing.change({ unsent: withoutItem(writing.now.unsent, id) })
}

/** Keeps `message` safe until `send` has worked. If that fails, the message comes back. */
export async function keepWhileSending(
  branchId: string,
  message: Message | UnsentMessage,
  send: () => Promise<unknown>,
): Promise<void> {
  const writing = writingOf(branchId)
  const kept = { ...withId(message), ...message }
  const marked = (sending: boolean): Writing['unsent'] => withItem(writing.now.unsent, { ...kept, sending })
  writing.change({ unsent: marked(true), ...(writing.now.draft === message && { draft: noMessage }) })
  try {
    await send()
  } catch (error) {
    writing.change(offering({ ...writing.now, unsent: marked(false) }, kept))
    throw error
  }
  removeUnsent(branchId, kept.id)
}

/** Empties the draft once a dialog has sent it, unless the user has written on meanwhile. */
export function clearSent(branchId: string, sent: Message): void {
  if (draftOf(branchId).text === sent.text) changeDraft(branchId, noMessage)
}
