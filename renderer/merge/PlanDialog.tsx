import { intersection } from 'es-toolkit'
import { useState, type ReactNode } from 'react'
import type { Outcome } from '../../shared/sessions.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { plural } from '../ui/format.ts'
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
  const isPartial = leftOut.length > 0 && optionalPaths.length > 0
  const files = isPartial ? optionalPaths.filter((path) => !leftOut.includes(path)) : undefined
  const only = part === 'both' ? {} : { only: part }
  const plan = usePlan(
    part,
    async (options, call, seen?: Outcome) => {
      if (options.dryRun) return run({ ...options, ...only }, call)
      if (!files)
        return run({ ...options, ...only, unsure: 'take', keep: intersection(seen?.unsure ?? [], leftOut) }, call)
      // A file that is left out stays in the preview, to be taken in again. So the rest has a plan that was not shown,
      // and which holds if the one that was shown still does afterwards.
      const rest = await run({ ...only, files, dryRun: true })
      const whole = await run({ ...only, dryRun: true })
      if (whole.plan !== options.plan) return { ...whole, status: 'stale' as const }
      return run({ ...options, ...only, files, unsure: 'take', plan: rest.plan })
    },
    settle,
  )
  const { git = [], skipped = [], unsure = [], stops = [], conflicts = [] } = plan.load.value ?? {}
  const paths = optionalPaths.length > 0 ? optionalPaths : unsure
  const kept = intersection(paths, leftOut)
  const optional: OptionalFiles = { paths, leftOut: kept, onChange: setLeftOut }
  const onlyDoubts = verb !== 'Rewind' && unsure.length > 0 && conflicts.length === 0
  const names = { ours: 'As it is now', theirs: `After the ${verb.toLowerCase()}` }
  function cancel(): void {
    if (!plan.applying) settle(null)
  }

  return (
    <Dialog
      title={title}
      description={onlyDoubts ? 'Check what will be taken back. Nothing is written until you choose.' : description}
      size="full"
      flush
      onClose={cancel}
      footer={
        <>
          <span className="grow muted" role="status">
            {plan.summary}
            {kept.length > 0 && `, ${kept.length} of them left out`}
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
      {unsure.length > 0 && (
        <div className="plan-bar">
          <span className="grow">
            {plural(unsure.length, 'file')} changed while a command ran, and Pleach cannot tell by whom. Leave out any
            that you edited yourself.
          </span>
          <Button small onClick={() => setLeftOut(kept.length < unsure.length ? unsure : [])}>
            {kept.length < unsure.length ? 'Leave all out' : 'Take all back'}
          </Button>
        </div>
      )}
      {stops.length > 0 && (
        <div className="plan-bar">
          <span className="truncate">
            This first stops what is still running: <code>{stops.join(', ')}</code>
          </span>
        </div>
      )}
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
