import { excerptOf } from '../../shared/check-text.ts'
import type { CheckState } from '../../shared/checks.ts'
import type { MergeInput, MergeOutcome } from '../../shared/contract/operations.ts'
import type { BranchLocks, HeldBranch } from '../graph/branch-locks.ts'
import { merge, sourcesOf } from '../operations/kinds/merge.ts'
import { present } from '../system/present.ts'
import type { Checks } from './checks.ts'
import { chooseCommand, projectCheck, untrustedCheck } from './command.ts'
import { judgeMerge, type Verdict } from './judge-merge.ts'
import { mergedSubject, trialMerge, type SubjectNeeds } from './subject.ts'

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
  const { held, signal, unasked = false } = manner
  const into = db.branches.get(input.into)
  const projectId = db.sessions.projectIdOf(into)
  const { command, withheld = '' } = unasked
    ? await projectCheck(db, projectId)
    : { command: await chooseCommand(db, projectId) }
  if (!command && !withheld) return merge(needs, input, manner)

  const preview = (): Promise<MergeOutcome> => merge(needs, { ...input, dryRun: true }, { signal })
  const refuse = async (text: string, check?: CheckState): Promise<MergeOutcome> => {
    return { ...(await preview()), status: 'check-failed', text, check }
  }
  // What would be refused after the check is refused before it.
  const busy = [...sourcesOf(db, input), ...(held ? [] : [into])]
  for (const { id } of input.dryRun ? [] : busy) await locks.requireIdle(id, input.stopRunning)
  const shown = input.plan === undefined ? null : await preview()
  if (shown?.status === 'stale') return shown

  for (let round = 0; round < mostRounds; round++) {
    const { merged, target, writes } = await trialMerge(needs, input, signal)
    let verdict: Verdict | undefined
    if (merged && (writes || !unasked)) {
      if (!command) return refuse(`Nothing was written. ${untrustedCheck(withheld).message}`)
      verdict = await whileHolding(needs, manner, (stopped) =>
        judgeMerge(checks, { merged, target, unasked }, { command, env: input.env, signal: stopped }),
      )
      if (!verdict.allows) return refuse(verdict.text, verdict.check)
    }
    try {
      const outcome = await merge(needs, input, {
        ...manner,
        // The files may have changed during the check. From here on the workspace is held.
        async confirm(before, changes) {
          if (!verdict && changes.length === 0) return
          const subject = await mergedSubject(await files.store(into), [into], before, changes)
          if (!command || (await checks.idOf(subject, command)) !== verdict?.check.id) throw new FilesChanged()
        },
      })
      if (!verdict || (outcome.status !== 'applied' && outcome.status !== 'preview')) return outcome
      return { ...outcome, text: `${outcome.text} ${verdict.text}`, check: verdict.check }
    } catch (error) {
      if (!(error instanceof FilesChanged)) throw error
    }
  }
  return refuse(`The files changed during each of ${mostRounds} checks, so nothing was written. Merge once they rest.`)
}

/** A check is too long to wait for. So a branch that is held for one says why, and its Stop ends the wait. */
async function whileHolding<Result>(
  { db, locks }: MergeNeeds,
  { held, signal }: Manner,
  job: (stopped?: AbortSignal) => Promise<Result>,
): Promise<Result> {
  if (!held) return job(signal)
  const stop = new AbortController()
  db.branches.update(held.branchId, { statusText: 'Checking the merged files' })
  const checking = job(AbortSignal.any(present(signal, stop.signal))).finally(() => {
    leave()
    db.branches.update(held.branchId, { statusText: null })
  })
  const leave = locks.occupy(held.branchId, async () => {
    stop.abort()
    await Promise.allSettled([checking])
  })
  return checking
}

/** For those who get only a text. */
export function withCheckOutput({ text, check }: MergeOutcome): string {
  return check?.status === 'failed' ? `${text}\n${excerptOf(check)}` : text
}
