import type { CheckResult, CheckState } from '../../shared/checks.ts'
import { endsEarly, failsAlike } from './alike.ts'
import type { Ask, Checks, Held } from './checks.ts'
import type { Subject } from './subject.ts'

export interface Verdict {
  readonly allows: boolean
  readonly text: string
  /** Of the merged files. */
  readonly check: CheckState
}

/** Checks a merge's result, and if that fails, its target. */
export async function judgeMerge(
  checks: Checks,
  { merged, target, unasked }: { readonly merged: Subject; readonly target: Subject; readonly unasked: boolean },
  ask: Ask,
): Promise<Verdict> {
  const run = (subject: Subject): Promise<CheckResult | Held> => checks[unasked ? 'runUnasked' : 'run'](subject, ask)
  const check = await run(merged)
  const refusal = (text: string): Verdict => ({ allows: false, text, check })
  if (check.passed) return { allows: true, text: 'The check passes.', check }
  if (check.status === 'held') {
    const way = 'The user can check and merge it in the graph, or with `pleach merge --check`.'
    return refusal(`The check did not run, so nothing was written. ${check.output} ${way}`)
  }
  const command = `\`${ask.command.line}\``
  if (!check.conclusive) return refusal(`${command} came to no result on the merged files, so nothing was written.`)

  const { label } = target.branch
  const before = await run(target)
  const failure = `The merged files fail ${command}, so nothing was written.`
  if (before.status === 'held') return refusal(failure)
  if (before.passed) return refusal(`${failure} Without the merge, ${label} passes.`)
  const isAlike = failsAlike(before, check)
  if (isAlike && endsEarly(before))
    return refusal(`${failure} Without the merge, ${label} fails too, before all tests have run. Mend that first.`)
  if (isAlike && unasked) return { allows: true, text: `The check fails, just as it did on ${label} before.`, check }
  return refusal(`${failure} Without the merge, ${label} fails too, ${isAlike ? 'in' : 'but not in'} the same way.`)
}
