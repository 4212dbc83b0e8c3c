import { FlaskConical, Square } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { api } from '../host/api.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Badge } from '../ui/marks.tsx'
import { plainOutput } from '../ui/plain-output.ts'
import { Spinner } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { useCancel } from './use-cancel.ts'

interface CheckResult {
  readonly passed: boolean
  readonly output: string
}

export type Check = CheckResult | 'running' | undefined

/** The project's check command; empty where it names none. */
export function useCheckCommand(): string {
  const projectId = useSession(({ session }) => session?.projectId)
  const { value } = useLoad(projectId ?? '', async () => (projectId ? api.projects.settings({ projectId }) : null))
  return value?.inForce.checkCommand ?? ''
}

interface Checks {
  readonly of: (key: string) => Check
  readonly running: boolean
  readonly start: (key: string, call: (options: { signal: AbortSignal }) => Promise<CheckResult>) => void
  readonly cancel: () => void
}

/** Runs of the check command, by a key that names what was checked, so that a result never outlives its files. */
export function useChecks(): Checks {
  const [checks, setChecks] = useState<ReadonlyMap<string, Check>>(new Map())
  const { run, cancel } = useCancel()
  return {
    of: (key) => checks.get(key),
    running: checks.values().some((check) => check === 'running'),
    start(key, call) {
      const record = (check: Check): void => setChecks((earlier) => new Map(earlier).set(key, check))
      record('running')
      run(call).then(record, (error: unknown) => record({ passed: false, output: messageOf(error) }))
    },
    cancel,
  }
}

/** Starts the check, or stops it while it runs. */
export function CheckButton(props: { checks: Checks; label: string; disabled: boolean; onRun: () => void }): ReactNode {
  const { checks, label, disabled, onRun } = props
  return (
    <Button
      icon={checks.running ? Square : FlaskConical}
      disabled={disabled && !checks.running}
      onClick={checks.running ? checks.cancel : onRun}
    >
      {checks.running ? 'Stop check' : label}
    </Button>
  )
}

export function CheckBadge({ check }: { check: Check }): ReactNode {
  if (check === undefined) return <Badge>Not run</Badge>
  if (check === 'running') return <Spinner />
  return check.passed ? <Badge tone="success">Passed</Badge> : <Badge tone="danger">Failed</Badge>
}

export function CheckOutput({ check }: { check: Check }): ReactNode {
  if (typeof check !== 'object') return null
  return (
    <pre className="output" tabIndex={0}>
      {plainOutput(check.output) || 'The command printed nothing.'}
    </pre>
  )
}
