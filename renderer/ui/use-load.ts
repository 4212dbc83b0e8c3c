import { useCallback, useEffect, useEffectEvent, useState } from 'react'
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
  const readNow = useEffectEvent(read)
  const reloadIfNamed = useEffectEvent((type: EventType) => {
    // A new connection may have missed any event.
    if (type === 'connected' ? reloadOn.length > 0 : reloadOn.includes(type)) reload()
  })

  useEffect(() => onEvent(({ type }) => reloadIfNamed(type)), [])
  useEffect(() => {
    let wanted = true
    readNow().then(
      (value) => wanted && setResult({ key, value }),
      (error: unknown) => wanted && setResult({ key, error }),
    )
    return () => {
      wanted = false
    }
  }, [key, round])

  const current = result?.key === key ? result : undefined
  return { value: current?.value, latest: result?.value, error: current?.error, reload }
}
