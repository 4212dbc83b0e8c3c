import { FlaskConical, Square } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckMark } from '../../shared/checks.ts'
import { api } from '../host/api.ts'
import { isUnderWay } from '../state/checks.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'

interface CheckButtonProps {
  checks: readonly (CheckMark | null | undefined)[]
  label?: string
  disabled?: boolean
  /** `again` is set once there is a result. */
  onRun: (again: boolean) => Promise<unknown>
}

/** Starts checks, or stops them while they run. */
export function CheckButton({ checks, label = 'Run check', disabled, onRun }: CheckButtonProps): ReactNode {
  const underWay = checks.flatMap((check) => (check && isUnderWay(check) ? check.id : []))
  const again = checks.length > 0 && checks.every((check) => check?.status === 'passed' || check?.status === 'failed')
  const stop = (): Promise<unknown> => Promise.all(underWay.map((id) => api.checks.stop({ id })))
  const isRunning = underWay.length > 0
  return (
    <Button
      icon={isRunning ? Square : FlaskConical}
      disabled={disabled && !isRunning}
      onClick={() => attempt(isRunning ? stop() : onRun(again))}
    >
      {isRunning ? 'Stop check' : again ? 'Run again' : label}
    </Button>
  )
}
