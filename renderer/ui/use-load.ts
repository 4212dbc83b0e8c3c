import { useCallback, useEffect, useEffectEvent, useRef, useState } from 'react'
import type { EventType } from '../../shared/events.ts'
import { onEvent } from '../host/events.ts'

export interface Load<Value> {
  readonly value: Value | undefined
  /** The last value read, even under an earlier key: a list that follows typing shows it, and does not flicker. */
  readonly latest?: Value
  readonly error: unknown
  readonly reload: () => void
}

/** Reads when `key` changes, and again after each event in `reloadOn`. A reload keeps the old value on show. */
export function useLoad<Value>(key: string, read: () => Promise<Value>, reloadOn: EventType[] = []): Load<Value> {
  const [result, setResult] = useState<{ key: string; value?: Value; error?: unknown }>()
  const [round, setRound] = useState(0)
  const reload = useCallback(() => setRound((count) => count + 1), [])
  /** The read that is under way. All the events that come during it share one more. */
  const reading = useRef<{ isOutdated: boolean }>(null)
  const readNow = useEffectEvent(read)
  const reloadIfNamed = useEffectEvent((type: EventType) => {
    // A new connection may have missed any event.
    if (type === 'connected' ? reloadOn.length === 0 : !reloadOn.includes(type)) return
    if (reading.current && type !== 'connected') reading.current.isOutdated = true
    else reload()
  })

  useEffect(() => onEvent(({ type }) => reloadIfNamed(type)), [])
  useEffect(() => {
    let wanted = true
    const own = (reading.current = { isOutdated: false })
    const finish = (outcome: { value: Value } | { error: unknown }): void => {
      if (!wanted) return
      reading.current = null
      // A failure may be the event's doing, as when what was being read has just gone.
      if ('value' in outcome || !own.isOutdated) setResult({ key, ...outcome })
      if (own.isOutdated) reload()
    }
    readNow().then(
      (value) => finish({ value }),
      (error: unknown) => finish({ error }),
    )
    return () => {
      wanted = false
    }
  }, [key, round, reload])

  const current = result?.key === key ? result : undefined
  return { value: current?.value, latest: result?.value, error: current?.error, reload }
}
