import { useEffect } from 'react'
import { create } from 'zustand'
import type { InboxItem } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { onEvent, readWithEvents } from '../host/events.ts'
import { attempt } from '../ui/errors.ts'

export const useInbox = create<InboxItem[]>(() => [])

export async function loadInbox(): Promise<void> {
  const [items, events] = await readWithEvents(() => api.inbox.list())
  if (!events.some(({ type }) => type === 'inbox.changed')) useInbox.setState(items, true)
}

onEvent((event) => event.type === 'inbox.changed' && useInbox.setState(event.properties.items, true))

/** Failures and finished work count as seen while their session is on show and the window is in front. */
export function useSeenOnShow(sessionId: string | undefined): void {
  const items = useInbox()
  useEffect(() => {
    const ids = items.filter((item) => item.sessionId === sessionId && !item.approval).map(({ id }) => id)
    if (ids.length === 0) return undefined
    const dismiss = (): void => attempt(api.inbox.dismiss({ ids }))
    if (document.hasFocus()) dismiss()
    window.addEventListener('focus', dismiss)
    return () => window.removeEventListener('focus', dismiss)
  }, [items, sessionId])
}
