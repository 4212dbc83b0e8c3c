import { CircleCheck, CirclePause, CircleX, Clock, FlaskConical, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckStatus } from '../../shared/checks.ts'
import { showCheck } from '../actions/checks.ts'
import type { CheckTarget } from '../dialogs/current.ts'
import { useChecks, useMark } from '../state/checks.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Badge, type Tone } from '../ui/marks.tsx'
import { Spinner } from '../ui/states.tsx'
import './checks.css'

const looks: Record<CheckStatus, { label: string; tone: Tone; icon: LucideIcon | typeof Spinner }> = {
  queued: { label: 'Queued', tone: 'neutral', icon: Clock },
  running: { label: 'Running', tone: 'neutral', icon: Spinner },
  passed: { label: 'Passed', tone: 'success', icon: CircleCheck },
  failed: { label: 'Failed', tone: 'danger', icon: CircleX },
  held: { label: 'Waits for you', tone: 'warning', icon: CirclePause },
}

/** Such as "Check passed". */
export function checkWords(status: CheckStatus): string {
  return `Check ${looks[status].label.toLowerCase()}`
}

export function CheckBadge({ status }: { status: CheckStatus | undefined }): ReactNode {
  if (!status) return <Badge>Not run</Badge>
  return <Badge tone={looks[status].tone}>{looks[status].label}</Badge>
}

/** For a place whose own name says how the check stands. */
export function CheckIcon({ status }: { status: CheckStatus }): ReactNode {
  const { icon: Icon, tone } = looks[status]
  return (
    <span className={`check-icon ${tone}`} title={checkWords(status)}>
      <Icon />
    </span>
  )
}

/** How a commit's or a branch's files stand, and the way to the output. A project without a check has none. */
export function CheckLink({ compact, ...target }: CheckTarget & { compact?: boolean }): ReactNode {
  const status = useMark(target.commitId ?? target.branchId)?.status
  const command = useChecks((checks) => checks.command)
  if (!command) return null
  const words = status ? checkWords(status) : 'Run the check'
  return (
    <Button
      small={!compact}
      variant="ghost"
      className={compact ? 'check-compact' : 'check-link'}
      aria-label={words}
      title={command}
      onClick={() => attempt(showCheck(target))}
    >
      {(compact || !status) && <FlaskConical />}
      {status && <CheckIcon status={status} />}
      {!compact && words}
    </Button>
  )
}
