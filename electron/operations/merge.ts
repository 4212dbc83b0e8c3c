import type { MergeInput } from '../../shared/contract/operations.ts'
import type { BranchRecord } from '../db/branches.ts'
import { newCommit } from '../db/commits.ts'
import { versionsOf, type Version } from '../db/versions.ts'
import { planMerge } from '../merge/merge.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import { newId } from '../system/ids.ts'
import { knownTo, narrate } from './carried-context.ts'
import { present, type Proposal, type Target } from './proposal.ts'

export interface Source {
  readonly branch: BranchRecord
  /** Its files as they are now. */
  readonly snapshot: SnapshotId
}

export function presentVersion({ branch, snapshot }: Source): Version {
  return { id: newId(), snapshot, parents: present(branch.versionId) }
}

export async function proposeMerge(
  target: Target,
  sources: readonly Source[],
  options: Pick<MergeInput, 'only' | 'context'>,
): Promise<Proposal> {
  const { db, branch } = target
  const before = await target.present()
  const ours = presentVersion({ branch, snapshot: before })
  const theirs =
    options.only === 'context'
      ? []
      : sources.map((source) => ({
          branchId: source.branch.id,
          label: source.branch.label,
          version: presentVersion(source),
        }))
  const versions = versionsOf(db, branch.sessionId)
  for (const version of [ours, ...theirs.map((source) => source.version)]) versions.set(version.id, version)

  const known = knownTo(db, branch)
  const merged = sources.map((source) => ({
    branchId: source.branch.id,
    label: source.branch.label,
    context: options.only === 'files' ? '' : (options.context?.[source.branch.id] ?? narrate(db, source.branch, known)),
  }))
  const labels = merged.map(({ label }) => label).join(', ')
  const stories = merged
    .filter(({ context }) => context)
    .map(({ label, context }) => `\n\nWhat happened on ${label}:\n${context}`)
  const what = {
    files: 'The files of',
    context: 'The context, but not the files, of',
    both: 'The files and context of',
  }[options.only ?? 'both']
  return {
    before,
    plan:
      theirs.length === 0
        ? { changes: [], conflicts: [], skipped: [] }
        : await planMerge(target.store, {
            versions,
            ours: { id: ours.id, label: branch.label },
            theirs: theirs.map(({ version, label }) => ({ id: version.id, label })),
          }),
    sources: theirs.map(({ branchId, version }) => ({ branchId, version })),
    versionParents: [...ours.parents, ...theirs.map(({ version }) => version.id)],
    commit: newCommit(branch, {
      kind: 'merge',
      title: `Merged ${labels} into ${branch.label}`,
      parentIds: present(branch.headId, ...sources.map((source) => source.branch.headId)),
      merged,
      only: options.only ?? null,
      narration: `${what} ${labels} were merged into this branch.${stories.join('')}`,
    }),
  }
}
