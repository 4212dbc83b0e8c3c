import type { PleachEvent } from '../../shared/events.ts'
import type { HostContext } from './compose.ts'

const longestBacklog = 20_000

interface Wanted {
  readonly after?: number | undefined
  readonly projectId?: string | undefined
}

/** `connected`, then the missed events where they are remembered, then news until the client or the host leaves. */
export async function* streamEvents(
  { events, lifetime }: HostContext,
  { after, projectId }: Wanted,
  signal: AbortSignal | undefined,
): AsyncGenerator<PleachEvent> {
  const connected = (sequence: number, resumed: boolean): PleachEvent => ({
    sequence,
    projectId: null,
    type: 'connected',
    properties: { resumed },
  })
  const isWanted = (event: PleachEvent): boolean => !projectId || !event.projectId || event.projectId === projectId

  const missed = after === undefined ? null : events.since(after)
  let backlog = [
    connected(events.sequence - (missed?.length ?? 0), missed !== null),
    ...(missed ?? []).filter(isWanted),
  ]
  let wake = (): void => {}
  const unsubscribe = events.subscribe((event) => {
    // A client that has stopped reading must not fill the host's memory; it reads everything again instead.
    if (backlog.length >= longestBacklog) backlog = [connected(event.sequence, false)]
    else if (isWanted(event)) backlog.push(event)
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
