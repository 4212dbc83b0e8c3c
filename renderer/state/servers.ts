import { isEqual } from 'es-toolkit'
import { useEffect } from 'react'
import { create } from 'zustand'
import type { Running } from '../../shared/contract/servers.ts'
import { apiOf } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { machineOf } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'
import { onMachineRemoved } from './machines.ts'

/** A server says to nobody that it has started or ended, so the host is asked: often only while one is awaited. */
const awaitingMs = 1000
const runningMs = 5000

const useAllRunning = create<Running[]>(() => [])
const onShow: string[] = []
const rounds = new Map<string, { timer?: number }>()

function replace(machineId: string, its: readonly Running[]): void {
  const before = useAllRunning.getState()
  const isIts = ({ workspaceId }: Running): boolean => machineOf(workspaceId) === machineId
  if (!isEqual(its, before.filter(isIts)))
    useAllRunning.setState([...before.filter((it) => !isIts(it)), ...its.filter(isIts)], true)
}

/** Gives up the machine's last round. */
function startRound(machineId: string): { timer?: number } {
  clearTimeout(rounds.get(machineId)?.timer)
  return rounds.set(machineId, {}).get(machineId)!
}

async function refresh(machineId: string): Promise<void> {
  const round = startRound(machineId)
  const its = await apiOf(machineId).servers.list({ workspaceIds: onShow.filter((id) => machineOf(id) === machineId) })
  if (round !== rounds.get(machineId)) return
  replace(machineId, its)
  const isAwaited = its.some(({ workspaceId, servers }) => servers.length === 0 && onShow.includes(workspaceId))
  if (its.length > 0)
    round.timer = window.setTimeout(() => attempt(refresh(machineId)), isAwaited ? awaitingMs : runningMs)
}

onEvent(({ type, properties }, machineId) => {
  const concerns = (id: string): boolean => useAllRunning.getState().some(({ workspaceId }) => workspaceId === id)
  const hasRun =
    type === 'workspace.changed' && (properties.workspace.runCommandActive || concerns(properties.workspace.id))
  if (hasRun || type === 'connected' || type === 'processes.changed') attempt(refresh(machineId))
})

onMachineRemoved((machineId) => {
  startRound(machineId)
  replace(machineId, [])
})

export function useRunning(id: string): Running | undefined {
  return useAllRunning((all) => all.find(({ workspaceId }) => workspaceId === id))
}

/** Also finds a server that Pleach did not start, such as one in the terminal. */
export function useWatchedRunning(id: string): Running | undefined {
  useEffect(() => {
    onShow.push(id)
    attempt(refresh(machineOf(id)))
    return () => void onShow.splice(onShow.indexOf(id), 1)
  }, [id])
  return useRunning(id)
}
