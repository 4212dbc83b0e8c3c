import type { FileDiff, FileSide, Hunk } from '../../shared/files.ts'
import { namesOf } from '../../shared/renames.ts'
import type { Commit } from '../../shared/sessions.ts'
import { announceOutcome, revertCommit } from '../actions/operations.ts'
import { applyOrPreview } from '../actions/plans.ts'
import { api } from '../host/api.ts'
import { suspectOutsideChanges } from '../host/outside-changes.ts'
import { useLoad, type Load } from '../ui/use-load.ts'
import { isTakenBack } from './taken-back.ts'

/** Whose changes a diff shows: one commit's, or without one all that the branch has changed. */
export interface Revertable {
  readonly branchId: string
  readonly commit: Commit | null
}

interface Reverts {
  readonly isReverted: boolean
  readonly hunks: readonly (Hunk & { readonly isReverted?: boolean })[]
}

async function readReverts(
  { branchId, commit }: Revertable,
  { path, change, after, ...file }: FileDiff,
): Promise<Reverts> {
  const before = file.renamedFrom ? null : file.before
  const changesSince = (side: FileSide): ReturnType<typeof api.review.changesSince> =>
    api.review.changesSince({ branchId, path, blob: side?.blob ?? null })
  const sinceBefore = await changesSince(before)
  const isNow = (side: FileSide): boolean => sinceBefore.blob === (side?.blob ?? null)
  const isReverted = isNow(before) && !isNow(after)
  if (change !== 'modified') return { isReverted, hunks: [] }
  if (!commit) return { isReverted, hunks: isNow(after) ? sinceBefore.hunks : [] }
  const [hunks, sinceAfter] = await Promise.all([api.review.hunks({ id: commit.id, path }), changesSince(after)])
  const since = { before: sinceBefore.hunks, after: sinceAfter.hunks }
  return { isReverted, hunks: hunks.map((hunk) => ({ ...hunk, isReverted: isTakenBack(hunk, since) })) }
}

/** A file's hunks, and what of it the branch no longer has. A commit's diff stays as it was, so it cannot tell. */
export function useReverts(revertable: Revertable | null, file: FileDiff): Load<Reverts | null> {
  const key = JSON.stringify([revertable?.branchId, revertable?.commit?.id, file])
  return useLoad(key, async () => revertable && readReverts(revertable, file), ['operations.changed'])
}

/** Takes back one hunk of a file, or without `index` all of it. */
export async function revertPart({ branchId, commit }: Revertable, file: FileDiff, index?: number): Promise<void> {
  const { path, after, renamedFrom } = file
  // Whoever wrote a hunk, the user has just picked those very lines.
  const unsure = index === undefined ? undefined : ('take' as const)
  const only = index === undefined ? { files: namesOf(file) } : { hunk: { path, index }, unsure }
  if (commit) return revertCommit(commit, branchId, only)
  const part = { branchId, path, blob: after?.blob ?? null, hunk: index, renamedFrom, unsure }
  const reverting = applyOrPreview({
    title: `Revert ${path}`,
    description: 'Take the file back to the start of this branch.',
    verb: 'Revert',
    run: (options, call) => api.operations.revertFile({ ...part, ...options }, call),
  })
  // It is refused if the file has changed behind the diff, which must then catch up.
  announceOutcome(await reverting.finally(suspectOutsideChanges))
}
