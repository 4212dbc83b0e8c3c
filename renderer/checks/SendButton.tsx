import { Send } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { sendFailure } from '../actions/checks.ts'
import { useMark } from '../state/checks.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'

/** Shown while a branch's files fail the check. */
export function SendButton({ branchId, ...look }: { branchId: string } & ComponentProps<typeof Button>): ReactNode {
  const mark = useMark(branchId)
  const [busy, start] = useAttempt()
  if (mark?.status !== 'failed') return null
  return (
    <Button {...look} icon={Send} busy={busy} onClick={() => start(() => sendFailure(branchId, mark.id))}>
      Send to the agent
    </Button>
  )
}
