import type { PleachEvent } from '../../shared/events.ts'
import { api, hasCode } from './api.ts'

type Listener = (event: PleachEvent) => void

const listeners = new Set<Listener>()

/** Calls `listener` with every event of the host, until the returned function is called. */
export function onEvent(listener: Listener): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

const reconnectMs = 500

/** One listener's failure must not keep the event, or those after it, from the others. */
function deliver(event: PleachEvent): void {
  for (const listener of listeners) {
    try {
      listener(event)
    } catch (error) {
      window.reportError(error)
    }
  }
}

async function followHost(): Promise<void> {
  const stream = await api.host.events({ changesOnly: true })
  try {
    for await (const event of stream) deliver(event)
  } catch (error) {
    // A host that leaves is no failure while another can take its place.
    if (!hasCode(error, 'HostError')) throw error
  }
}

/** Feeds the listeners from the host, and from any that takes its place. After a failure it tells, and tries again. */
export async function followEvents(onFailure: (error: unknown) => void): Promise<never> {
  while (true) {
    await followHost().catch(onFailure)
    await new Promise((resolve) => setTimeout(resolve, reconnectMs))
  }
}

/** An answer can be older than events that overtook it, so those come back with it, to be applied again. */
export async function readWithEvents<Value>(read: () => Promise<Value>): Promise<[Value, PleachEvent[]]> {
  const events: PleachEvent[] = []
  const stop = onEvent((event) => events.push(event))
  try {
    return [await read(), events]
  } finally {
    stop()
  }
}
