import { useEffect, useState, type ReactNode } from 'react'
import type { Commit } from '../../shared/sessions.ts'
import { useSession } from '../state/session.ts'
import { Spinner } from '../ui/states.tsx'

/** A running turn's last line: what it waits for, and for how long it has run. */
export function Working({ commit: { branchId, createdAt: since, parts } }: { commit: Commit }): ReactNode {
  // In a long turn the to-do list has scrolled out of sight.
  const item = parts.find((part) => part.type === 'plan')?.entries.find(({ status }) => status === 'in_progress')
  const branch = useSession(({ branches }) => branches.find(({ id }) => id === branchId))
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000)
    return () => clearInterval(timer)
  }, [])
  const seconds = Math.max(Math.floor((now - since) / 1000), 0)
  return (
    <p className="row muted small working">
      <Spinner />
      <span className="truncate" role="status">
        {branch?.statusText ?? (branch?.status === 'waiting' ? 'Waiting for you' : (item?.text ?? 'Working'))}
      </span>
      <span>{seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`}</span>
    </p>
  )
}
