import type { ReactNode } from 'react'
import { nameOf, type Machine } from '../../shared/machines.ts'
import { reconnect } from '../actions/machines.ts'
import { useSendingCount } from '../state/drafts.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Notice } from '../ui/marks.tsx'

/** Shown while a machine is out of reach, or its host is of another build. `brief` is for the sidebar. */
export function LinkNotice({ machine, brief }: { machine: Machine; brief?: boolean }): ReactNode {
  const { status, problem, installable } = machine
  const waiting = useSendingCount(useSession(({ branchId }) => branchId))
  const [busy, start] = useAttempt()
  if (status === 'connected') return problem && !brief && <Notice tone="warning">{problem}</Notice>
  if (brief && !problem) return null
  const retry = (
    <Button small busy={busy} onClick={() => start(() => reconnect(machine))}>
      {installable ? 'Install…' : 'Retry'}
    </Button>
  )
  if (brief) {
    return (
      <Notice tone="warning" action={retry}>
        <span title={problem ?? undefined}>{installable ? 'Needs this build' : 'Out of reach'}</span>
      </Notice>
    )
  }
  const sending = waiting > 0 ? `${plural(waiting, 'message')} will be sent` : 'what you send is delivered'
  return (
    <div role="status">
      <Notice tone="warning" action={problem !== null && retry}>
        {status === 'failed' ? 'Not connected' : 'Reconnecting'} to {nameOf(machine)}. Its agents go on, and {sending}{' '}
        once it is back.
        {problem && `\n${problem}`}
      </Notice>
    </div>
  )
}
