import { omit, pickBy } from 'es-toolkit'
import type { MergeInput, MergeOutcome } from '../../../shared/contract/operations.ts'
import { PleachError } from '../../../shared/errors.ts'
import { findBranch } from '../../../shared/find-branch.ts'
import type { BranchRecord } from '../../db/branches.ts'
import { newCommit, type CommitOf, type Mark, type Marks } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { BranchLocks, HeldBranch } from '../../graph/branch-locks.ts'
import { narrate } from '../../graph/conversation/carried-context.ts'
import { linkOf } from '../../graph/lines.ts'
import { ancestryFor, View } from '../../graph/marks.ts'
import { planMerge } from '../../merge/merge.ts'
import { present } from '../../system/present.ts'
import { isWork, narrateMarks, quote, type Proposal, type Resolved, type Scene } from '../proposal.ts'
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

/** Merges the files and the context of branches into another. `held` is that one, where the caller has it already. */
export async function merge(
  { db, operations, locks }: KindNeeds & { locks: BranchLocks },
  input: MergeInput,
  { held, signal }: { held?: HeldBranch; signal?: AbortSignal },
): Promise<MergeOutcome> {
  const requireIdle = async (stopRunning: boolean): Promise<void> => {
    for (const { id } of input.dryRun ? [] : sourcesOf(db, input)) await locks.requireIdle(id, stopRunning)
  }
  await requireIdle(input.stopRunning)
  const { outcome, commit } = await operations.change({
    branch: held ?? input.into,
    options: input,
    signal,
    // A turn may have begun during the wait for the workspace.
    propose: (scene) => requireIdle(false).then(() => proposeMerge(scene, input)),
  })
  if (outcome.id) for (const { branchId } of commit.merged) db.notices.delete(branchId)
  return { ...outcome, carried: commit.merged }
}

export async function proposeMerge(scene: Scene, input: MergeInput): Promise<Proposal<CommitOf<'merge'>>> {
  const { db, branch, view, signal } = scene
  const { only } = input
  const sources = sourcesOf(db, input)
  const ours = await scene.present()
  const withFiles = only === 'context' ? [] : sources
  const theirs = await Promise.all(
    withFiles.map(async ({ id, label }) => ({ branchId: id, label, version: await scene.presentOf(id) })),
  )
  const plan = await planMerge(scene.store, {
    versions: ancestryFor(db, [branch, ...sources], ours, ...theirs.map(({ version }) => version)),
    ours: { id: ours.id, label: branch.label },
    theirs: theirs.map(({ version, label }) => ({ id: version.id, label })),
    signal,
  })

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
  const marks = Object.fromEntries(withFiles.flatMap((source) => incomingMarks(scene, source)))
  const isEmpty = plan.changes.length + plan.conflicts.length + stories.length === 0
  const narration = `The ${brought[only ?? 'both']} of ${labels} were merged into this branch.${stories.join('')}`
  return {
    before: ours.snapshot,
    plan,
    shown: offered,
    sources: theirs.map(({ branchId, version }) => ({ branchId, version })),
    versionParents: [...ours.parents, ...theirs.map(({ version }) => version.id)],
    commit: newCommit(branch, {
      kind: 'merge',
      title: `Merged ${labels} into ${branch.label}`,
      parentIds: present(branch.headId, ...sources.map(({ headId }) => headId)),
      merged,
      marks,
      only: only ?? null,
      narration,
    }),
    whyIdle: () => (isEmpty ? 'There was nothing new to bring.' : null),
    amend(resolved) {
      const unmoved = Object.keys(marks).filter((id) => staysAsItIs(scene, id, resolved))
      const told = unmoved.map(
        (id) =>
          `On this branch, ${quote(db, db.commits.get(id))} stays ${view.isReverted(id) ? 'reverted' : 'in force'}: none of its files changed.`,
      )
      const moved = omit(marks, unmoved)
      // A sub-agent's files may hold a revert from before its start, of which its own story says nothing.
      const untold = narrateMarks(db, view, pickBy(moved, (_, id) => view.held.has(String(id))) as Marks)
      const news = [...told, ...untold.filter((line) => !narration.includes(line))]
      return { marks: moved, narration: [narration, ...news].join('\n') }
    },
  }
}

/** Whether a source's revert or restore of a commit that both have comes to nothing here. */
function staysAsItIs({ db, view }: Scene, id: string, { changes, kept }: Resolved): boolean {
  const paths = new Set(db.commits.get(id).files.map(({ path }) => path))
  if (!view.held.has(id) || paths.size === 0 || changes.some(({ path }) => paths.has(path))) return false
  return !view.isReverted(id) || !paths.isDisjointFrom(kept)
}

/** A source's reverts and restores come with its files, so its marks do too. */
function incomingMarks({ db, view }: Scene, source: BranchRecord): [string, Mark][] {
  const theirs = new View(db, source.headId)
  const incoming = [...theirs.held.difference(view.held)].flatMap((id) => [id, ...Object.keys(linkOf(db, id).marks)])
  return [...new Set(incoming)]
    .filter((id) => theirs.held.has(id) && theirs.isReverted(id) !== view.isReverted(id) && isWork(db.commits.get(id)))
    .map((id) => [id, theirs.markOf(id)])
}
