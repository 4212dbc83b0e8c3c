import { useCallback, useEffect, useState } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { onEvent, readWithEvents } from '../host/events.ts'
import type { Load } from '../ui/use-load.ts'
import { applyEvent, type Transcript } from './transcript.ts'

const pageSize = 40

export interface PagedTranscript extends Transcript {
  /** Counts the times that the list was replaced, as by a rewind. */
  readonly version: number
  /** How many older commits were put in front since then. */
  readonly prepended: number
}

/** A branch's chat, kept live, and a function that loads the page before it. */
export function useTranscript({ id: branchId, headId }: Branch): [Load<PagedTranscript>, () => Promise<void>] {
  const [value, setValue] = useState<PagedTranscript>()
  const [error, setError] = useState<unknown>()
  const [version, setVersion] = useState(0)
  const reload = useCallback(() => setVersion((count) => count + 1), [])

  useEffect(() => {
    return onEvent((event) => {
      if (event.type === 'connected') reload()
      setValue((before) => {
        const after = before && applyEvent(before, branchId, event)
        return before && after !== before ? { ...before, ...after } : before
      })
    })
  }, [branchId, reload])

  useEffect(() => {
    let wanted = true
    readWithEvents(() => api.branches.transcript({ branchId, limit: pageSize })).then(([page, events]) => {
      if (!wanted) return
      const transcript = events.reduce<Transcript>((state, event) => applyEvent(state, branchId, event), page)
      setValue((before) => {
        const overlap = before?.commits.findIndex(({ id }) => id === transcript.commits[0]?.id) ?? -1
        if (!before || overlap === -1) return { ...transcript, version, prepended: 0 }
        // The older pages still hold, so the list keeps its place and what the user unfolded.
        return { ...before, commits: [...before.commits.slice(0, overlap), ...transcript.commits] }
      })
      setError(undefined)
    }, setError)
    return () => {
      wanted = false
    }
  }, [branchId, version])

  // New commits arrive as events. A head that moves anywhere else, as in a rewind, needs a new read.
  const [checkedHeadId, setCheckedHeadId] = useState<string | null>()
  if (value && checkedHeadId !== headId) {
    setCheckedHeadId(headId)
    if ((value.commits.at(-1)?.id ?? null) !== headId) reload()
  }

  async function loadOlder(): Promise<void> {
    const oldest = value?.commits[0]?.id
    if (!value?.more || !oldest) return
    const page = await api.branches.transcript({ branchId, before: oldest, limit: pageSize })
    setValue((before) =>
      before?.commits[0]?.id === oldest
        ? {
            ...before,
            commits: [...page.commits, ...before.commits],
            more: page.more,
            prepended: before.prepended + page.commits.length,
          }
        : before,
    )
  }

  return [{ value, error, reload }, loadOlder]
}
