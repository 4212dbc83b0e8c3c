import { useState, type ReactNode } from 'react'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { GitChanges, isOfGit } from '../ui/GitChanges.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Loaded } from '../ui/states.tsx'
import type { PlanRequest } from '../dialogs/operations.ts'
import { PlanView, type OptionalFiles, type Shown } from './PlanView.tsx'
import { usePlan } from './use-plan.tsx'

const parts = [
  { value: 'both', label: 'Files and conversation' },
  { value: 'files', label: 'Files only' },
  { value: 'conversation', label: 'Conversation only' },
] as const

/** The preview of a revert, rewind, undo or redo. */
export default function PlanDialog({ request }: { request: PlanRequest }): ReactNode {
  const { title, description, verb, optionalPaths = [], run, settle } = request
  const [part, setPart] = useState<(typeof parts)[number]['value']>('both')
  const [shown, setShown] = useState<Shown>()
  const [leftOut, setLeftOut] = useState<readonly string[]>([])
  const files = leftOut.length > 0 ? optionalPaths.filter((path) => !leftOut.includes(path)) : undefined
  const only = part === 'both' ? {} : { only: part }
  const plan = usePlan(
    part,
    async (options, call) => {
      if (!files || options.dryRun) return run({ ...options, ...only }, call)
      // A file that is left out stays in the preview, to be taken in again. So the rest has a plan that was not shown,
      // and which holds if the one that was shown still does afterwards.
      const rest = await run({ ...only, files, dryRun: true })
      const whole = await run({ ...only, dryRun: true })
      if (whole.plan !== options.plan) return { ...whole, status: 'stale' as const }
      return run({ ...options, ...only, files, plan: rest.plan })
    },
    settle,
  )
  const { git = [], skipped = [] } = plan.load.value ?? {}
  const optional: OptionalFiles = { paths: optionalPaths, leftOut, onChange: setLeftOut }
  const names = { ours: 'As it is now', theirs: `After the ${verb.toLowerCase()}` }
  function cancel(): void {
    if (!plan.applying) settle(null)
  }

  return (
    <Dialog
      title={title}
      description={description}
      size="full"
      flush
      onClose={cancel}
      footer={
        <>
          <span className="grow muted" role="status">
            {plan.summary}
            {leftOut.length > 0 && `, ${leftOut.length} of them left out`}
          </span>
          <Button disabled={plan.applying} onClick={cancel}>
            Cancel
          </Button>
          <Button
            variant="primary"
            busy={plan.applying}
            disabled={!plan.ready || files?.length === 0}
            onClick={plan.apply}
          >
            {verb}
          </Button>
        </>
      }
    >
      {verb === 'Rewind' && (
        <div className="plan-bar">
          <Segmented label="What to rewind" value={part} options={parts} onChange={setPart} />
        </div>
      )}
      {plan.renewal}
      {(git.length > 0 || skipped.some(isOfGit)) && (
        <div className="plan-bar">
          {files ? (
            <span className="muted">With files left out, git’s state stays as it is.</span>
          ) : (
            <GitChanges lines={git} skipped={skipped} />
          )}
        </div>
      )}
      <Loaded load={plan.load}>
        {(outcome) => (
          <PlanView
            outcome={outcome}
            decisions={plan.decisions}
            names={names}
            optional={optional}
            shown={shown}
            onShow={setShown}
          />
        )}
      </Loaded>
    </Dialog>
  )
}
