import { excerptOf, type CheckResult, type CheckState } from '../../shared/checks.ts'
import type { MergeInput, MergeOutcome } from '../../shared/contract/operations.ts'
import type { BranchLocks, HeldBranch } from '../graph/branch-locks.ts'
import { merge, sourcesOf } from '../operations/kinds/merge.ts'
import { failsAlike } from './alike.ts'
import type { Ask, Checks, Held } from './checks.ts'
import { chooseCommand, projectCheck, untrustedCheck } from './command.ts'
import { mergedSubject, trialMerge, type Subject, type SubjectNeeds } from './subject.ts'

type MergeNeeds = SubjectNeeds & { readonly checks: Checks; readonly locks: BranchLocks }

interface Manner {
  readonly held?: HeldBranch
  readonly signal?: AbortSignal
  /** No person has previewed it. Then it may also fail, if no differently than its target does. */
  readonly unasked?: boolean
}

/** How often the files may change under a check before the merge is given up. */
const mostRounds = 3

class FilesChanged extends Error {}

/** Merges, if the project's check allows it. What is written is what was checked. */
export async function checkedMerge(needs: MergeNeeds, input: MergeInput, manner: Manner): Promise<MergeOutcome> {
  const { db, checks, files, locks } = needs
  const { signal, unasked } = manner
  const into = db.branches.get(input.into)
  const projectId = db.sessions.projectIdOf(into)
  const preview = (): Promise<MergeOutcome> => merge(needs, { ...input, dryRun: true }, { signal })
  const refuse = async (why: string, check?: CheckState): Promise<MergeOutcome> => {
    return { ...(await preview()), status: 'check-failed', text: why, check }
  }
  const { command, withheld } = unasked
    ? await projectCheck(db, projectId)
    : { command: await chooseCommand(db, projectId), withheld: undefined }
  if (!command && !withheld) return merge(needs, input, manner)

  // What would be refused after the check is refused before it.
  const busy = [...sourcesOf(db, input), ...(manner.held ? [] : [into])]
  for (const { id } of input.dryRun ? [] : busy) await locks.requireIdle(id, input.stopRunning)
  const shown = input.plan === undefined ? null : await preview()
  if (shown?.status === 'stale') return shown
  for (let round = 0; round < mostRounds; round++) {
    const { merged, target, writes } = await trialMerge(needs, input, signal)
    let check: CheckResult | undefined
    let checkedId: string | undefined
    let note = ''
    if (merged && (writes || !unasked)) {
      if (!command) return refuse(`Nothing was written. ${untrustedCheck(withheld ?? '').message}`)
      const ask = { command, env: input.env, signal }
      const run = (subject: Subject): Promise<CheckResult | Held> =>
        checks[unasked ? 'runUnasked' : 'run'](subject, ask)
      const result = await run(merged)
      if (result.status === 'held') return refuse(notRun(result), result)
      const before = result.passed || !result.conclusive ? null : await run(target)
      const isAlike = before?.status === 'failed' && failsAlike(before, result)
      if (!result.passed && !(isAlike && unasked))
        return refuse(whyNot(ask, into.label, result, before, isAlike), result)
      note = result.passed ? ' The check passes.' : ` The check fails, just as it did on ${into.label} before.`
      check = result
      checkedId = result.id
    }
    try {
      const outcome = await merge(needs, input, {
        ...manner,
        // The files may have changed during the check. From here on the workspace is held.
        async confirm(before, changes) {
          if (!checkedId && changes.length === 0) return
          const subject = await mergedSubject(await files.store(into), [into], before, changes)
          if (!command || (await checks.idOf(subject, command)) !== checkedId) throw new FilesChanged()
        },
      })
      const isDone = outcome.status === 'applied' || outcome.status === 'preview'
      return isDone ? { ...outcome, text: outcome.text + note, check } : outcome
    } catch (error) {
      if (!(error instanceof FilesChanged)) throw error
    }
  }
  return refuse(`The files changed during each of ${mostRounds} checks, so nothing was written. Merge once they rest.`)
}

function notRun({ output }: Held): string {
  return `The check did not run, so nothing was written. ${output} The user can check and merge it in the graph, or with \`pleach merge --check\`.`
}

function whyNot(
  { command }: Ask,
  target: string,
  result: CheckResult,
  before: CheckState | null,
  isAlike: boolean,
): string {
  const check = `\`${command.line}\``
  if (!result.conclusive) return `${check} came to no result on the merged files, so nothing was written.`
  const failure = `The merged files fail ${check}, so nothing was written.`
  if (before?.status === 'passed') return `${failure} Without the merge, ${target} passes.`
  if (before?.status !== 'failed') return failure
  return `${failure} Without the merge, ${target} fails too, ${isAlike ? 'in the same way' : 'but not in the same way'}.`
}

/** For those who get only a text. */
export function withCheckOutput({ text, check }: MergeOutcome): string {
  return check?.status === 'failed' ? `${text}\n${excerptOf(check)}` : text
}
