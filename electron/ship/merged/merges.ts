import { uniqBy } from 'es-toolkit'
import type { CommitOf } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { Version } from '../../db/versions.ts'
import { ancestryFor } from '../../graph/marks.ts'
import type { PathState } from '../../snapshots/manifest.ts'

/** A merge that brought files, and has not been reverted. */
export interface Merge {
  readonly commit: CommitOf<'merge'>
  /** Git's HEAD when it was made. */
  readonly head: string | null
  /** The version that it was merged into. */
  readonly into: string
  readonly sources: readonly Source[]
  /** The versions that have followed it, newest first. */
  readonly later: readonly Version[]
  readonly ancestry: ReadonlyMap<string, Version>
}

export interface Source {
  readonly branchId: string
  readonly label: string
  readonly versionId: string
}

/** A version and its first parents, newest first. */
export function lineOf(ancestry: Merge['ancestry'], id: string | null): Version[] {
  const line: Version[] = []
  for (let each = ancestry.get(id ?? ''); each; each = ancestry.get(each.parents[0] ?? '')) line.push(each)
  return line
}

/** A reverted merge has one parent in `ancestry`, and so is not among these. */
export function mergesAmong(db: Db, ancestry: Merge['ancestry'], versions: readonly Version[]): Merge[] {
  return versions.flatMap(({ id, head = null, parents: [into = '', ...others] }, position) => {
    const commit = others.length > 0 ? db.commits.find(id) : undefined
    if (commit?.kind !== 'merge') return []
    const sources = commit.merged.map(({ branchId, label }, index) => ({
      branchId,
      label,
      versionId: others[index] ?? '',
    }))
    return { commit, head, into, sources, later: versions.slice(0, position), ancestry }
  })
}

/** The merges that a workspace's files come from, oldest first, in any of its sessions. */
export function mergesIn(db: Db, workspaceId: string): Merge[] {
  const merges = db.branches.inWorkspace(workspaceId).flatMap((branch) => {
    const ancestry = ancestryFor(db, [branch])
    return mergesAmong(db, ancestry, lineOf(ancestry, branch.versionId))
  })
  return uniqBy(merges, ({ commit }) => commit.id)
    .filter(({ commit }) => !commit.expired)
    .toSorted((a, b) => db.commits.sequenceOf(a.commit.id) - db.commits.sequenceOf(b.commit.id))
}

/** The states that turns and operations have seen a path in since the merge, newest first. */
export function* statesSince(db: Db, merge: Merge, path: string): Generator<PathState> {
  for (const { id } of merge.later) {
    const changes = db.manifests.of(id).flatMap((entry) => entry.changes.filter((change) => change.path === path))
    for (const { before, after } of changes.toReversed()) yield* [after, before]
  }
}
