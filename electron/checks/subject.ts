import type { MergeInput } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { BranchRecord } from '../db/branches.ts'
import type { CommitRecord } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Version } from '../db/versions.ts'
import type { BranchFiles } from '../graph/branch-files.ts'
import { requireBackups } from '../graph/manifests.ts'
import { resolvePlan } from '../merge/plan.ts'
import { proposeMerge, sourcesOf } from '../operations/kinds/merge.ts'
import type { Operations } from '../operations/run.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { newId } from '../system/ids.ts'
import { present } from '../system/present.ts'

/** The files to check. */
export interface Subject {
  /** Its workspace supplies what no snapshot does: included files and dependencies. */
  readonly branch: BranchRecord
  /** Its parents are all the lines whose work it holds. */
  readonly version: Version
  /** Of a merge: the branches that it takes, and the ignored files that it brings. */
  readonly sources?: readonly BranchRecord[]
  readonly brought?: readonly PathChange[]
}

export interface SubjectNeeds {
  readonly db: Db
  readonly files: BranchFiles
  readonly operations: Operations
}

export async function branchSubject({ db, files }: SubjectNeeds, branchId: string): Promise<Subject> {
  await files.verified(branchId)
  return { version: await files.present(branchId), branch: db.branches.get(branchId) }
}

export async function commitSubject({ db, files }: SubjectNeeds, commit: CommitRecord): Promise<Subject> {
  const running = `"${commit.title}" is still running. Wait for it, or check the commit before it.`
  if (commit.status === 'running') throw new PleachError('BusyError', running)
  requireBackups(commit)
  await files.verified(commit.branchId)
  return { branch: db.branches.get(commit.branchId), version: db.versions.get(commit.id) }
}

export async function mergedSubject(
  store: Store,
  [branch, ...sources]: readonly [BranchRecord, ...BranchRecord[]],
  before: SnapshotId,
  changes: readonly PathChange[],
): Promise<Subject> {
  const snapshot = await snapshotWith(store, before, changes)
  const parents = present(branch.versionId, ...sources.map(({ versionId }) => versionId))
  const brought = []
  for (const change of changes) if (await store.isIgnored(snapshot, change.path)) brought.push(change)
  return { branch, sources, brought, version: { id: newId(), snapshot, parents } }
}

/** A merge's result and its target, as they would be now. With open conflicts there is no result. */
export async function trialMerge(
  { db, operations }: SubjectNeeds,
  input: MergeInput,
  signal?: AbortSignal,
): Promise<{ merged: Subject | null; target: Subject; conflicts: string[]; writes: boolean }> {
  const scene = await operations.scene(input.into, signal)
  const { store, branch } = scene
  const { plan, before } = await proposeMerge(scene, input)
  const { changes, conflicts } = await resolvePlan(plan, input)
  const parties = [branch, ...sourcesOf(db, input)] as const
  return {
    merged: conflicts.length > 0 ? null : await mergedSubject(store, parties, before, changes),
    target: { branch, version: { id: newId(), snapshot: before, parents: present(branch.versionId) } },
    conflicts: conflicts.map(({ path }) => path),
    writes: changes.length > 0,
  }
}

export async function mergeSubject(needs: SubjectNeeds, input: MergeInput, signal?: AbortSignal): Promise<Subject> {
  const { merged, conflicts } = await trialMerge(needs, input, signal)
  if (!merged) throw new PleachError('RefusedError', `Resolve the conflicts first: ${conflicts.join(', ')}.`)
  return merged
}
