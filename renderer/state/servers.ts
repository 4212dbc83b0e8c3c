import { isEqual } from 'es-toolkit'
import { useEffect } from 'react'
import { create } from 'zustand'
import type { Running } from '../../shared/contract/servers.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { attempt } from '../ui/errors.ts'

/** A server says to nobody that it has started or ended, so the host is asked: often only while one is awaited. */
const awaitingMs = 1000
const runningMs = 5000

const useAllRunning = create<Running[]>(() => [])
const onShow: string[] = []
let timer: number | undefined
let latest = 0

async function refresh(): Promise<void> {
  clearTimeout(timer)
  const round = ++latest
  const all = await api.servers.list({ workspaceIds: onShow })
  if (round !== latest) return
  if (!isEqual(all, useAllRunning.getState())) useAllRunning.setState(all, true)
  const isAwaited = all.some(({ workspaceId, servers }) => servers.length === 0 && onShow.includes(workspaceId))
  if (all.length > 0) timer = window.setTimeout(() => attempt(refresh()), isAwaited ? awaitingMs : runningMs)
}

onEvent(({ type, properties }) => {
  const concerns = (id: string): boolean => useAllRunning.getState().some(({ workspaceId }) => workspaceId === id)
  const hasRun =
    type === 'workspace.changed' && (properties.workspace.runCommandActive || concerns(properties.workspace.id))
  if (hasRun || type === 'connected' || type === 'processes.changed') attempt(refresh())
})

export function useRunning(id: string): Running | undefined {
  return useAllRunning((all) => all.find(({ workspaceId }) => workspaceId === id))
}

/** Also finds a server that Pleach did not start, such as one in the terminal. */
export function useWatchedRunning(id: string): Running | undefined {
  useEffect(() => {
    onShow.push(id)
    attempt(refresh())
    return () => void onShow.splice(onShow.indexOf(id), 1)
  }, [id])
  return useRunning(id)
}
