import { toast } from 'sonner'
import type { PlanOptions } from '../../shared/contract/operations.ts'
import type { Outcome } from '../../shared/sessions.ts'
import { loadDrafts, useReviewDrafts } from '../review/drafts.ts'
import { useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { useLoad, type Load } from '../ui/use-load.ts'
import { withConsent } from '../actions/consent.ts'
import { decisionsIn, type Decisions } from './resolutions.ts'

export interface Plan<Result> {
  readonly load: Load<Result>
  readonly decisions: Decisions
  /** True once the preview is there and every conflict is resolved. */
  readonly ready: boolean
  readonly summary: string
  readonly applying: boolean
  readonly apply: () => void
}

function summarise({ files, conflicts }: Outcome, open: number): string {
  if (conflicts.length === 0) return `No conflicts · ${plural(files.length, 'file')} to change`
  return `${conflicts.length - open} of ${plural(conflicts.length, 'conflict')} resolved`
}

/** An operation's preview, read again when `key` changes, with the user's choices and the step that applies them. */
export function usePlan<Result extends Outcome>(
  key: string,
  run: (options: Partial<PlanOptions>) => Promise<Result>,
  onApplied: (outcome: Result) => void,
): Plan<Result> {
  const load = useLoad(key, () => loadDrafts().then(() => run({ dryRun: true })))
  // A preview shows drafts throughout, so all of it renders again when one changes.
  useReviewDrafts()
  const decisions = decisionsIn(load.value?.projectId ?? '')
  const [applying, start] = useAttempt()
  const open = decisions.countOpen(load.value?.conflicts ?? [])

  async function apply(): Promise<void> {
    // Files may have changed since the preview, and a choice made about older bytes must not overwrite newer ones.
    const conflicts = load.value?.conflicts.length ? (await run({ dryRun: true })).conflicts : []
    const outcome = await withConsent((stopRunning) => run({ resolutions: decisions.resolve(conflicts), stopRunning }))
    if (!outcome) return
    if (outcome.status === 'applied') {
      decisions.forget(conflicts)
      return onApplied(outcome)
    }
    toast('The files changed since this preview, so nothing was written. Check the conflicts again.')
    load.reload()
  }

  return {
    load,
    decisions,
    ready: load.value !== undefined && open === 0,
    summary: load.value ? summarise(load.value, open) : '',
    applying,
    apply: () => start(apply),
  }
}
