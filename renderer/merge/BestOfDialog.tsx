import { Check, GitMerge } from 'lucide-react'
import type { ReactNode } from 'react'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { Branch } from '../../shared/sessions.ts'
import { runCheck } from '../actions/checks.ts'
import { CheckButton } from '../checks/CheckButton.tsx'
import { CheckOutput } from '../checks/CheckOutput.tsx'
import { CheckBadge } from '../checks/marks.tsx'
import { SendButton } from '../checks/SendButton.tsx'
import { useCheck } from '../checks/use-check.ts'
import { useChecks } from '../state/checks.ts'
import { api } from '../host/api.ts'
import { BranchStatus, isActive } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { useAttempt } from '../ui/errors.ts'
import { formatUsage, plural } from '../ui/format.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { openMerge } from '../actions/merge.ts'
import { announce } from '../actions/operations.ts'
import { AttemptDiff } from './AttemptDiff.tsx'
import { BranchName } from './BranchName.tsx'
import { useOperationDialogs } from '../dialogs/operations.ts'
import './merge.css'

function AttemptOutput({ checkId }: { checkId: string | undefined }): ReactNode {
  return <CheckOutput check={useCheck(checkId)} />
}

/** The attempts of one Best of N, a column each. */
export default function BestOfDialog({ groupId }: { groupId: string }): ReactNode {
  const attempts = useSession((state) => state.branches).filter((branch) => branch.groupId === groupId)
  const { command: checkCommand, marks } = useChecks()

  const [keeping, start] = useAttempt()
  const open = attempts.filter(({ status }) => status !== 'discarded' && status !== 'merged')

  async function keep({ id, label }: Branch): Promise<void> {
    const others = open.filter((attempt) => attempt.id !== id)
    const { operationId } = await api.branches.keep({ branchId: id })
    announce(`Kept ${label}, and discarded ${plural(others.length, 'other attempt')}.`, operationId)
  }

  const finished = attempts.filter((attempt) => !isActive(attempt))
  const checkAll = (again: boolean): Promise<unknown> =>
    Promise.all(finished.map(({ id }) => runCheck({ branchId: id }, again)))

  const footer = (
    <>
      <span className="grow muted truncate">
        {checkCommand ? (
          <code>{checkCommand}</code>
        ) : (
          'Name a check command in the project’s settings to test each attempt.'
        )}
      </span>
      <CheckButton
        checks={finished.map(({ id }) => marks[id])}
        label="Run check on all"
        disabled={!checkCommand}
        onRun={checkAll}
      />
    </>
  )

  return (
    <Dialog
      title={`Best of ${attempts.length}`}
      description={attempts[0]?.task.split('\n')[0]?.slice(0, 200)}
      size="full"
      flush
      footer={footer}
      onClose={() => useOperationDialogs.setState({ bestOfGroupId: null })}
    >
      <div className="attempts">
        {attempts.map((attempt) => {
          const { id, label, agent, model, summary } = attempt
          return (
            <section key={id} aria-label={label}>
              <div className="row">
                <BranchName branchId={id} />
                <BranchStatus branch={attempt} />
              </div>
              <div className="row">
                <Button
                  small
                  icon={Check}
                  aria-label={`Keep this one: ${label}`}
                  title="Discard the other attempts"
                  disabled={keeping || open.every((other) => other.id === id)}
                  onClick={() => start(() => keep(attempt))}
                >
                  Keep this one
                </Button>
                <Button
                  small
                  icon={GitMerge}
                  aria-label={`Merge ${label}`}
                  disabled={isActive(attempt)}
                  onClick={() => openMerge({ branches: [id] })}
                >
                  Merge…
                </Button>
              </div>
              <dl className="facts">
                <dt>Model</dt>
                <dd className="truncate">{agent && agent !== builtInAgent ? agent : (model ?? 'Default')}</dd>
                <dt>Usage</dt>
                <dd>{formatUsage(attempt.usage) || 'None'}</dd>
                <dt>Check</dt>
                <dd className="row">
                  <CheckBadge status={marks[id]?.status} />
                  <SendButton small branchId={id} className="attempt-send" />
                </dd>
              </dl>
              <div className="stack attempt-reply" tabIndex={0}>
                {summary ? <Markdown text={summary} /> : <p className="muted">No reply yet.</p>}
                <AttemptOutput checkId={marks[id]?.id} />
              </div>
              <AttemptDiff branchId={id} />
            </section>
          )
        })}
      </div>
    </Dialog>
  )
}
