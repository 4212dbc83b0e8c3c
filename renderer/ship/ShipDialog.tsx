import { useEffect, type ReactNode } from 'react'
import { api, openLink } from '../host/api.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { closeShip } from '../dialogs/ship.ts'
import { BranchSteps } from './BranchSteps.tsx'
import { Committing } from './Committing.tsx'
import { stepKinds, useSteps, type Report, type Steps } from './steps.ts'
import './ship.css'

/** A step's button is disabled while it runs, and so loses the focus. */
function takeLostFocus(report: HTMLElement | null): void {
  if (document.activeElement?.matches('body, [role=dialog]')) report?.focus()
}

function Reported({ text, tone, url, operationId, run }: Report & Pick<Steps, 'run'>): ReactNode {
  const undo = async (): Promise<Report> => ({ text: (await api.operations.undo({ id: operationId })).text })
  const action = url ? (
    <Button small onClick={() => attempt(openLink(url))}>
      View
    </Button>
  ) : (
    operationId && (
      <Button small onClick={() => run('undo', undo)}>
        Undo
      </Button>
    )
  )
  return (
    <div ref={takeLostFocus} className="ship-report grow" role={tone === 'danger' ? 'alert' : 'status'} tabIndex={0}>
      <Notice tone={tone ?? 'success'} action={action}>
        {text}
      </Notice>
    </div>
  )
}

export default function ShipDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const state = useSteps(workspaceId)
  const load = useLoad(`${workspaceId} ${state.ended}`, () => api.ship.status({ workspaceId }), [
    'operations.changed',
    'worktree.ready',
  ])
  const { reload, latest } = load
  // A step's report waits for the status that it led to, so that the next step can follow at once.
  const isReading = !load.value && load.error === undefined
  const steps = { ...state, busy: state.running !== null || !load.value }
  useEffect(() => onOutsideChanges(reload), [reload])

  const working = steps.running && (
    <>
      <span className="grow muted">{stepKinds[steps.running].doing}…</span>
      {stepKinds[steps.running].cancellable && <Button onClick={steps.cancel}>Cancel</Button>}
    </>
  )
  const abort = (
    <Button small disabled={steps.busy} onClick={() => steps.run('abort', () => api.ship.abortUpdate({ workspaceId }))}>
      Abort
    </Button>
  )
  return (
    <Dialog
      title="Commit and ship"
      description={latest && (latest.branch ? `On ${latest.branch}` : 'On a detached HEAD')}
      size="medium"
      footer={working ?? (!isReading && steps.report && <Reported {...steps.report} run={steps.run} />)}
      onClose={closeShip}
    >
      <Loaded load={{ ...load, value: latest }}>
        {(status) => (
          <>
            {status.merging && (
              <Notice tone="warning" action={abort}>
                {status.mergingFrom} is being merged in. For each conflict choose the side that wins, or edit the file
                and keep it as on disk.
              </Notice>
            )}
            {status.untrusted && <Notice tone="warning">{status.untrusted}</Notice>}
            <Committing workspaceId={workspaceId} status={status} steps={steps} />
            <BranchSteps workspaceId={workspaceId} status={status} steps={steps} />
          </>
        )}
      </Loaded>
    </Dialog>
  )
}
