import { createHash } from 'node:crypto'
import { posix } from 'node:path'
import type { MergedCommits } from '../../../shared/contract/ship.ts'
import type { Db } from '../../db/database.ts'
import { naming } from '../../git/in-the-way.ts'
import { headOf } from '../../git/refs.ts'
import { toFileChanges } from '../../graph/manifests.ts'
import type { PathChange, PathState } from '../../snapshots/manifest.ts'
import type { Store } from '../../snapshots/store.ts'
import { uncommittedChanges } from '../../workspaces/uncommitted.ts'
import type { Workspace } from '../../workspaces/workspace.ts'
import { gitIn, type Checkout } from '../checkout.ts'
import { listUncommitted } from '../uncommitted.ts'
import { blend, isSameToGit } from './blend.ts'
import { mergesIn, statesSince, type Merge } from './merges.ts'
import { messageFor } from './message.ts'
import { splitMerge } from './split.ts'

export interface PlannedCommit extends Omit<MergedCommits['commits'][number], 'files'> {
  /** From the commit before it, with their bytes in the store. */
  readonly changes: readonly PathChange[]
}

/** The git commits that hold, one branch at a time, what merges have brought and nobody has committed or taken back. */
export async function planMergedCommits(db: Db, workspace: Workspace, checkout: Checkout): Promise<PlannedCommit[]> {
  const merges = mergesIn(db, workspace.id)
  if (merges.length === 0 || (await isInTheMiddle(checkout))) return []
  const store = await workspace.store()
  const uncommitted = await uncommittedChanges(db, workspace)
  // `committed` is the file as the commits planned so far leave it.
  const files = new Map(uncommitted.map(({ path, before, after }) => [path, { committed: before, onDisk: after }]))
  const paths = new Set(files.keys())
  const commits: PlannedCommit[] = []

  for (const merge of merges) {
    const shares = await splitMerge(db, store, merge, paths)
    const overtaken = await committedSince(checkout, merge, shares.flat())
    for (const [index, source] of merge.sources.entries()) {
      const [groundwork, changes]: [PathChange[], PathChange[]] = [[], []]
      for (const change of shares[index] ?? []) {
        const { path, before } = change
        const file = files.get(path)
        // Where git may have the change already, only the disk is proof that it is still to be committed.
        if (!file || (overtaken.has(path) && !(await blend(store, file.onDisk, before, change.after)))) continue
        const after = await whatRemains(store, change, file.onDisk, statesSince(db, merge, path))
        if (!after) continue
        const alone = await blend(store, file.committed, before, after)
        if (alone ? isSameToGit(alone, file.committed) : overtaken.has(path)) continue
        if (!alone) groundwork.push({ path, before: file.committed, after: before })
        changes.push({ path, before: alone ? file.committed : before, after: alone ?? after })
        file.committed = alone ?? after
      }
      const { label, branchId } = source
      const id = `${merge.commit.id} ${branchId}`
      if (groundwork.length > 0) {
        const message = `Prepare ${naming(groundwork.map(({ path }) => posix.basename(path)))}`
        commits.push({ id: `${id} groundwork`, label, isGroundwork: true, message, changes: groundwork })
      }
      if (changes.length > 0)
        commits.push({
          id,
          label,
          isGroundwork: false,
          message: await messageFor(db, checkout, merge, source),
          changes,
        })
    }
  }
  return commits
}

export function showPlan(commits: readonly PlannedCommit[]): MergedCommits {
  const contents = JSON.stringify(commits.map(({ id, changes }) => [id, changes]))
  return {
    plan: createHash('sha256').update(contents).digest('hex'),
    commits: commits.map(({ changes, ...commit }) => ({ ...commit, files: toFileChanges(changes) })),
  }
}

/**
 * A change without the parts that have been taken back. The disk tells which, or where the same lines have changed again,
 * the latest of the `earlier` states that can.
 */
async function whatRemains(
  store: Store,
  change: PathChange,
  onDisk: PathState,
  earlier: Iterable<PathState>,
): Promise<PathState | null> {
  for (const states of [[onDisk], earlier]) {
    for (const state of states) {
      const again = await blend(store, state, change.before, change.after)
      if (again) return blend(store, change.after, again, state)
    }
  }
  return change.after
}

/** The paths among `changes` that git commits have changed since the merge, and so may hold it already. */
async function committedSince(checkout: Checkout, merge: Merge, changes: readonly PathChange[]): Promise<Set<string>> {
  const paths = new Set(changes.map(({ path }) => path))
  if (merge.head === checkout.head || paths.size === 0) return new Set()
  if (!merge.head || !checkout.head || !(await headOf(checkout.directory, merge.head))) return paths
  const pathspecs = [...paths].filter((path) => !path.includes('\n')).map((path) => `:(literal)${path}`)
  const input = [`${merge.head}...${checkout.head}`, '--', ...pathspecs].join('\n')
  const log = ['log', '--format=', '--name-only', '--no-renames', '--no-show-signature', '-z', '--stdin']
  return new Set((await gitIn(checkout, log, { input })).stdout.split('\0'))
}

/** Git would take the next commit for the end of its merge, cherry-pick or revert. */
async function isInTheMiddle(checkout: Checkout): Promise<boolean> {
  const heads = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'].map((head) => headOf(checkout.directory, head))
  return (await Promise.all(heads)).some(Boolean) || (await listUncommitted(checkout)).some((file) => file.conflicted)
}
