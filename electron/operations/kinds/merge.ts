import { pickBy } from 'es-toolkit'
import type { IgnoredFile, MergeInput, MergeOutcome } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import { findBranch } from '../../../shared/find-branch.ts'
import type { BranchRecord } from '../../db/branches.ts'
import { newCommit, type CommitOf, type Marks } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { BranchLocks, HeldBranch } from '../../graph/branch-locks.ts'
import { partyOf, planBranchMerge } from '../../graph/branch-merge.ts'
import { narrate } from '../../graph/conversation/carried-context.ts'
import { resolvePlan, withSkipped } from '../../merge/plan.ts'
import type { PathChange, SnapshotId } from '../../snapshots/manifest.ts'
import { present } from '../../system/present.ts'
import { narrateMarks, quote, type Proposal, type Scene } from '../proposal.ts'
import { offerIgnored } from './merge-ignored.ts'
import { differingMarks, marksAfter } from './merge-marks.ts'
import type { KindNeeds } from './needs.ts'

const brought = { files: 'files', context: 'context, but not the files,', both: 'files and context' }

export function sourcesOf(db: Db, input: Pick<MergeInput, 'into' | 'branches'>): BranchRecord[] {
  const into = db.branches.get(input.into)
  const all = db.branches.of(into.sessionId)
  const sources = [...new Set(input.branches.map((name) => findBranch(all, name)))]
  if (sources.some(({ id }) => id === into.id))
    throw new PleachError('InvalidInputError', `Cannot merge ${into.label} into itself. Pick another target.`)
  return sources
}

interface MergeManner {
  /** The target, where the caller has it already. */
  readonly held?: HeldBranch
  readonly signal?: AbortSignal
  /** Sees what a merge without open conflicts is about to write, and throws to prevent that. */
  confirm?(before: SnapshotId, changes: readonly PathChange[]): Promise<void>
}

/** Merges the files and the context of branches into another. */
export async function merge(
  { db, operations, locks }: KindNeeds & { locks: BranchLocks },
  input: MergeInput,
  { held, signal, confirm }: MergeManner,
): Promise<MergeOutcome> {
  const requireIdle = async (stopRunning: boolean): Promise<void> => {
    for (const { id } of input.dryRun ? [] : sourcesOf(db, input)) await locks.requireIdle(id, stopRunning)
  }
  await requireIdle(input.stopRunning)
  let ignored: IgnoredFile[] = []
  const { outcome, commit } = await operations.change({
    branch: held ?? input.into,
    options: input,
    signal,
    async propose(scene) {
      // A turn may have begun during the wait for the workspace.
      await requireIdle(false)
      const proposal = await proposeMerge(scene, input)
      ignored = proposal.ignored
      const resolved = confirm && (await resolvePlan(proposal.plan, input))
      if (resolved?.conflicts.length === 0) await confirm?.(proposal.before, resolved.changes)
      return proposal
    },
  })
  if (outcome.id) for (const { branchId } of commit.merged) db.notices.delete(branchId)
  return { ...outcome, carried: commit.merged, ignored }
}

type MergeProposal = Proposal<CommitOf<'merge'>> & { readonly ignored: IgnoredFile[] }

export async function proposeMerge(scene: Scene, input: MergeInput): Promise<MergeProposal> {
  const { db, store, branch, view, signal } = scene
  const { only, withIgnored = [] } = input
  const sources = sourcesOf(db, input)
  const withFiles = only === 'context' ? [] : sources
  let ours = await scene.present()
  const theirs = await Promise.all(
    withFiles.map(async (source) => partyOf(db, source, await scene.presentOf(source.id))),
  )
  const ignored = await offerIgnored(scene, ours.snapshot, theirs, withIgnored)
  // A path in a folder that is not backed up is captured only when it is named.
  const wanted = ignored.files.flatMap(({ path, brought: isWanted }) => (isWanted ? path : []))
  if (wanted.length > 0) ours = await scene.present(wanted)
  const planned = await planBranchMerge(db, store, [await partyOf(db, branch, ours), ...ignored.parties], signal)
  const plan = withSkipped(planned, ignored.skipped)

  const known = view.reach('context')
  const offered = sources.map((source) => (only === 'files' ? '' : narrate(db, source, known)))
  const merged = sources.map(({ id, label }, index) => ({
    branchId: id,
    label,
    context: (only === 'files' ? undefined : input.context?.[id]) ?? offered[index] ?? '',
  }))
  const labels = merged.map(({ label }) => label).join(', ')
  const stories = merged
    .filter(({ context }) => context)
    .map(({ label, context }) => `\n\nWhat happened on ${label}:\n${context}`)
  const differences = await differingMarks(scene, ours.snapshot, theirs)
  const isEmpty = plan.changes.length + plan.conflicts.length + stories.length === 0
  const narration = `The ${brought[only ?? 'both']} of ${labels} were merged into this branch.${stories.join('')}`
  return {
    before: ours.snapshot,
    plan,
    ignored: ignored.files,
    shown: offered,
    sources: theirs.map((source) => ({ branchId: source.branch.id, version: source.version })),
    versionParents: [...ours.parents, ...theirs.map(({ version }) => version.id)],
    commit: newCommit(branch, {
      kind: 'merge',
      title: `Merged ${labels} into ${branch.label}`,
      parentIds: present(branch.headId, ...sources.map(({ headId }) => headId)),
      merged,
      only: only ?? null,
      narration,
    }),
    whyIdle: () => (isEmpty ? 'There was nothing new to bring.' : null),
    amend({ changes }) {
      const { marks, unmoved } = marksAfter(differences, changes)
      // A source's story may say otherwise of a turn than holds here.
      const misleading = unmoved.filter(
        ({ id, isIncoming }) => isIncoming || narration.includes(quote(db, db.commits.get(id))),
      )
      const told = misleading.map(
        ({ id }) =>
          `On this branch, ${quote(db, db.commits.get(id))} stays ${view.isReverted(id) ? 'reverted' : 'in force'}: none of its files changed.`,
      )
      // A sub-agent's files may hold a revert from before its start, of which its own story says nothing.
      const untold = narrateMarks(db, view, pickBy(marks, (_, id) => view.held.has(String(id))) as Marks)
      const news = [...told, ...untold.filter((line) => !narration.includes(line))]
      return { marks, narration: [narration, ...news, ...ignored.told].join('\n') }
    },
  }
}
