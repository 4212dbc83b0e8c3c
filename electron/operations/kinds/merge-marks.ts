import { uniqBy } from 'es-toolkit'
import type { Mark, Marks } from '../../db/commits.ts'
import type { Party } from '../../graph/branch-merge.ts'
import { linkOf } from '../../graph/lines.ts'
import { View } from '../../graph/marks.ts'
import { absent, sameState, type PathChange, type PathState, type SnapshotId } from '../../snapshots/manifest.ts'
import { isWork, type Scene } from '../proposal.ts'

/** A turn or a merge that a source has reverted and the target has not, or the other way round. */
interface Difference {
  readonly id: string
  readonly mark: Mark
  /** The commits that the merge brings have set the mark. */
  readonly isIncoming: boolean
  /** Its files on both sides, if the target has the work too. */
  readonly files: readonly { path: string; ours: PathState; theirs: PathState }[]
}

export async function differingMarks(
  { db, store, view }: Scene,
  now: SnapshotId,
  sources: readonly Party[],
): Promise<Difference[]> {
  const stateAt = async (snapshot: SnapshotId, path: string): Promise<PathState> =>
    (await store.stateAt(snapshot, path)) ?? absent
  const differences = []
  for (const { branch, version } of sources) {
    const theirs = new View(db, branch.headId)
    const coming = [...theirs.held.difference(view.held)]
    const incoming = new Set(coming.flatMap((id) => [id, ...Object.keys(linkOf(db, id).marks)]))
    for (const id of new Set(theirs.revertedIds).symmetricDifference(new Set(view.revertedIds))) {
      if (!theirs.held.has(id) || !isWork(db.commits.get(id))) continue
      const files = []
      for (const { path } of view.held.has(id) ? db.commits.get(id).files : [])
        files.push({ path, ours: await stateAt(now, path), theirs: await stateAt(version.snapshot, path) })
      differences.push({ id, mark: theirs.markOf(id), isIncoming: incoming.has(id), files })
    }
  }
  return differences
}

/** Marks follow files. `unmoved` are the differences that remain. */
export function marksAfter(
  differences: readonly Difference[],
  changes: readonly PathChange[],
): { marks: Marks; unmoved: Difference[] } {
  const written = new Map(changes.map(({ path, after }) => [path, after]))
  function moves({ mark, isIncoming, files }: Difference): boolean {
    const isChanged = files.some(({ path }) => written.has(path))
    const isAsThere = files.every(({ path, ours, theirs }) => sameState(written.get(path) ?? ours, theirs))
    // An older mark comes only when a conflict's choice gives the files as the source has them.
    if (!isIncoming) return isChanged && isAsThere
    return files.length === 0 || isChanged || (isAsThere && !mark.reverted)
  }
  const marks = Object.fromEntries(differences.filter(moves).map(({ id, mark }) => [id, mark]))
  return {
    marks,
    unmoved: uniqBy(
      differences.filter(({ id }) => !marks[id]),
      ({ id }) => id,
    ),
  }
}
