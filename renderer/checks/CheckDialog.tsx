import { FlaskConical, SearchCode } from 'lucide-react'
import type { ReactNode } from 'react'
import { openBisect, runCheck } from '../actions/checks.ts'
import { closeDialog, openDialog, type CheckTarget } from '../dialogs/current.ts'
import { useChecks, useMark } from '../state/checks.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { formatAge } from '../ui/format.ts'
import { Empty } from '../ui/states.tsx'
import { CheckButton } from './CheckButton.tsx'
import { CheckOutput } from './CheckOutput.tsx'
import { CheckBadge } from './marks.tsx'
import { SendButton } from './SendButton.tsx'
import { useCheck } from './use-check.ts'

function NoCheck(): ReactNode {
  const awaitsTrust = useChecks((checks) => checks.awaitsTrust)
  const projectId = useSession(({ session }) => session?.projectId)
  const action = (
    <Button variant="primary" onClick={() => openDialog({ type: 'settings', page: 'project', projectId })}>
      Open the project’s settings
    </Button>
  )
  return (
    <Dialog title="Check" onClose={closeDialog}>
      <Empty
        icon={FlaskConical}
        title={awaitsTrust ? 'The check awaits your trust' : 'No check command'}
        action={action}
      >
        {awaitsTrust
          ? 'The project’s own file names one. It runs once you have read it and trust it.'
          : 'Name the command that runs the tests, and the graph shows which turns pass them.'}
      </Empty>
    </Dialog>
  )
}

/** The project's check on a commit's files, or on a branch's present ones. */
export default function CheckDialog(target: CheckTarget): ReactNode {
  const { branchId, commitId } = target
  const command = useChecks((checks) => checks.command)
  const label = useSession(({ branches }) => branches.find(({ id }) => id === branchId)?.label)
  const mark = useMark(commitId ?? branchId)
  const isPresent = useMark(branchId)?.id === mark?.id
  const check = useCheck(mark?.id)
  if (!command) return <NoCheck />

  const age = check?.endedAt ? formatAge(check.endedAt) : null
  const footer = (
    <>
      <CheckButton checks={[mark]} onRun={(again) => runCheck(target, again)} />
      <span className="grow" />
      {isPresent && mark?.status === 'failed' && (
        <>
          <Button icon={SearchCode} onClick={() => openBisect(branchId)}>
            Which turn broke this?
          </Button>
          <SendButton branchId={branchId} variant="primary" />
        </>
      )}
    </>
  )
  const title = `Check of ${commitId ? `${commitId.slice(0, 8)} on ` : ''}${label}`
  return (
    <Dialog title={title} size="large" footer={footer} onClose={closeDialog}>
      <div className="check-page">
        <div className="row" role="status">
          <CheckBadge status={mark?.status} />
          <code className="grow truncate">{command}</code>
          {check && age && (
            <span className="muted small">
              {check.seconds.toFixed(1)} s · {age === 'now' ? 'just now' : `${age} ago`}
            </span>
          )}
        </div>
        <CheckOutput check={check} />
      </div>
    </Dialog>
  )
}
