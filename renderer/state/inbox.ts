import { useEffect } from 'react'
import { create } from 'zustand'
import type { InboxItem } from '../../shared/sessions.ts'
import { api, apiOf } from '../host/api.ts'
import { onEvent, readWithEvents } from '../host/events.ts'
import { machineOf } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'
import { onMachineRemoved } from './machines.ts'

/** Of every machine. */
export const useInbox = create<InboxItem[]>(() => [])

function replace(machineId: string, items: readonly InboxItem[]): void {
  const isIts = ({ id }: InboxItem): boolean => machineOf(id) === machineId
  useInbox.setState((before) => [...before.filter((item) => !isIts(item)), ...items.filter(isIts)], true)
}

export async function loadInbox(machineId: string): Promise<void> {
  const [items, events] = await readWithEvents(() => apiOf(machineId).inbox.list(), machineId)
  if (!events.some(({ type }) => type === 'inbox.changed')) replace(machineId, items)
}

export async function dismissItems(items: readonly InboxItem[]): Promise<void> {
  const byMachine = Map.groupBy(
    items.map(({ id }) => id),
    (id) => machineOf(id),
  )
  await Promise.all(Array.from(byMachine.values(), (ids) => api.inbox.dismiss({ ids })))
}

onEvent((event, machineId) => event.type === 'inbox.changed' && replace(machineId, event.properties.items))
onMachineRemoved((machineId) => replace(machineId, []))

/** Failures and finished work count as seen while their session is on show and the window is in front. */
export function useSeenOnShow(sessionId: string | undefined): void {
  const items = useInbox()
  useEffect(() => {
    const seen = items.filter((item) => item.sessionId === sessionId && !item.approval)
    if (seen.length === 0) return undefined
    const dismiss = (): void => attempt(dismissItems(seen))
    if (document.hasFocus()) dismiss()
    window.addEventListener('focus', dismiss)
    return () => window.removeEventListener('focus', dismiss)
  }, [items, sessionId])
}
