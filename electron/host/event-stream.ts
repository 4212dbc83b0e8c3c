import type { PleachEvent } from '../../shared/events.ts'
import { messagesOf } from '../graph/views.ts'
import type { HostContext } from './compose.ts'

const longestBacklog = 20_000

interface Wanted {
  readonly after?: number | undefined
  readonly projectId?: string | undefined
  readonly types?: readonly string[] | undefined
  readonly changesOnly?: boolean | undefined
}

/** `connected`, then the missed events where they are remembered, then news until the client or the host leaves. */
export async function* streamEvents(
  { db, events, lifetime }: HostContext,
  { after, projectId, types, changesOnly }: Wanted,
  signal: AbortSignal | undefined,
): AsyncGenerator<PleachEvent> {
  const connected = (sequence: number, resumed: boolean): PleachEvent => ({
    sequence,
    projectId: null,
    type: 'connected',
    properties: { resumed },
  })
  const isWanted = (event: PleachEvent): boolean =>
    (!projectId || !event.projectId || event.projectId === projectId) && (!types || types.includes(event.type))
  const inFull = (event: PleachEvent): PleachEvent => {
    if (changesOnly || event.type !== 'commit.changed' || !event.properties.bare) return event
    const { commit } = event.properties
    return { ...event, properties: { commit: { ...commit, ...messagesOf(db, commit.id) } } }
  }

  const missed = after === undefined ? null : events.since(after)
  let backlog = [
    connected(events.sequence - (missed?.length ?? 0), missed !== null),
    ...(missed ?? []).filter(isWanted).map(inFull),
  ]
  let wake = (): void => {}
  const unsubscribe = events.subscribe((event) => {
    // A client that has stopped reading must not fill the host's memory; it reads everything again instead.
    if (backlog.length >= longestBacklog) backlog = [connected(event.sequence, false)]
    else if (isWanted(event)) backlog.push(inFull(event))
    wake()
  })
  const ended = AbortSignal.any(signal ? [signal, lifetime.leaving] : [lifetime.leaving])
  const end = (): void => {
    unsubscribe()
    wake()
  }
  ended.addEventListener('abort', end)
  try {
    while (!ended.aborted) {
      if (backlog.length === 0) await new Promise<void>((resolve) => (wake = resolve))
      yield* backlog.splice(0)
    }
  } finally {
    ended.removeEventListener('abort', end)
    unsubscribe()
  }
}
