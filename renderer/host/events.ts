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

/** Feeds the listeners from the host, and from any that takes its place. Fails when no host can be reached. */
export async function followEvents(): Promise<never> {
  while (true) {
    const stream = await api.host.events({})
    try {
      for await (const event of stream) for (const listener of listeners) listener(event)
    } catch (error) {
      if (!hasCode(error, 'HostError')) throw error
    }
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
