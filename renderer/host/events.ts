import type { PleachEvent } from '../../shared/events.ts'
import { apiOf, hasCode } from './api.ts'
import { machineOf, noteOrigins } from './origins.ts'

type Listener = (event: PleachEvent, machineId: string) => void

const listeners = new Set<Listener>()

/** Calls `listener` with every event of every machine, until the returned function is called. */
export function onEvent(listener: Listener): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

const reconnectMs = 500

/** One listener's failure must not keep the event, or those after it, from the others. */
function deliver(event: PleachEvent, machineId: string): void {
  noteOrigins(machineId, event)
  // A machine speaks only for its own projects.
  if (event.projectId !== null && machineOf(event.projectId) !== machineId) return
  for (const listener of listeners) {
    try {
      listener(event, machineId)
    } catch (error) {
      window.reportError(error)
    }
  }
}

async function followHost(machineId: string): Promise<void> {
  const stream = await apiOf(machineId).host.events({ changesOnly: true })
  try {
    for await (const event of stream) deliver(event, machineId)
  } catch (error) {
    // A host that leaves is no failure while another can take its place.
    if (!hasCode(error, 'HostError')) throw error
  }
}

/** Feeds the listeners from a machine's host, and from any that takes its place. After a failure it tells, and tries again. */
export async function followEvents(
  machineId: string,
  onFailure: (error: unknown) => void,
  isWanted = (): boolean => true,
): Promise<void> {
  while (isWanted()) {
    await followHost(machineId).catch(onFailure)
    await new Promise((resolve) => setTimeout(resolve, reconnectMs))
  }
}

/** An answer can be older than events that overtook it, so those come back with it, to be applied again. */
export async function readWithEvents<Value>(
  read: () => Promise<Value>,
  machineId?: string,
): Promise<[Value, PleachEvent[]]> {
  const events: PleachEvent[] = []
  const stop = onEvent((event, from) => (machineId ?? from) === from && events.push(event))
  try {
    return [await read(), events]
  } finally {
    stop()
  }
}
