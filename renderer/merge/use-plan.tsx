import { useEffect, useRef, useState, type ReactNode } from 'react'
import type { PlanOptions } from '../../shared/contract/operations.ts'
import { foldRenames } from '../../shared/renames.ts'
import type { Outcome } from '../../shared/sessions.ts'
import { withConsent } from '../actions/consent.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { loadDrafts, useReviewDrafts } from '../review/drafts.ts'
import { useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Notice } from '../ui/marks.tsx'
import { useLoad, type Load } from '../ui/use-load.ts'
import { decisionsIn, type Decisions } from './resolutions.ts'

export interface Preview<Result> {
  readonly load: Load<Result>
  readonly decisions: Decisions
  /** True once the preview is there and every conflict is resolved. */
  readonly ready: boolean
  readonly summary: string
  /** Says so once this is no longer the plan that the user first saw. */
  readonly renewal: ReactNode
  readonly applying: boolean
  readonly apply: () => void
}

function summarise({ files, conflicts }: Outcome, open: number): string {
  if (conflicts.length === 0) return `No conflicts · ${plural(foldRenames(files).length, 'file')} to change`
  return `${conflicts.length - open} of ${plural(conflicts.length, 'conflict')} resolved`
}

/** An operation's preview, read again when `key` or the files change, with the user's choices and the step that applies them. */
export function usePlan<Result extends Outcome>(
  key: string,
  run: (options: Partial<PlanOptions>, call?: { signal: AbortSignal }, shown?: Result) => Promise<Result>,
  onApplied: (outcome: Result) => void,
): Preview<Result> {
  const reading = useRef<AbortController>(null)
  useEffect(() => () => reading.current?.abort(), [])
  const [applying, start] = useAttempt()
  const [first, setFirst] = useState<{ key: string; plan: string; wasRefused?: boolean }>()
  async function read(): Promise<Result> {
    reading.current?.abort()
    const { signal } = (reading.current = new AbortController())
    await loadDrafts()
    return run({ dryRun: true }, { signal })
  }
  const load = useLoad(key, read, ['operations.changed'])
  const { value: shown, reload } = load
  useEffect(() => onOutsideChanges(reload), [reload])
  if (shown && first?.key !== key) setFirst({ key, plan: shown.plan })
  // A preview shows drafts throughout, so all of it renders again when one changes.
  useReviewDrafts()
  const decisions = decisionsIn(shown?.projectId ?? '')
  const open = decisions.countOpen(shown?.conflicts ?? [])

  async function apply(seen: Result): Promise<void> {
    const { plan, conflicts } = seen
    const resolutions = decisions.resolve(conflicts)
    const outcome = await withConsent((stopRunning) => run({ plan, resolutions, stopRunning }, undefined, seen))
    if (!outcome) return
    if (outcome.status === 'applied') {
      decisions.markApplied(conflicts)
      return onApplied(outcome)
    }
    setFirst({ key, plan, wasRefused: true })
    reload()
  }

  const isRenewed = shown && first?.key === key && (first.wasRefused || first.plan !== shown.plan)
  return {
    load,
    decisions,
    ready: shown !== undefined && open === 0,
    summary: shown ? summarise(shown, open) : '',
    renewal: isRenewed && (
      <div className="plan-bar plan-renewal" role="alert">
        <Notice tone="warning">
          {first.wasRefused
            ? 'Something changed since the preview, so nothing was written.'
            : 'Something changed since you opened this.'}{' '}
          The preview is renewed: look it over again.
        </Notice>
      </div>
    ),
    applying,
    apply: () => shown && start(() => apply(shown)),
  }
}
