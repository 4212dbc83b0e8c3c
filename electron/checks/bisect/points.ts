import { jumpsOf, type CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { Version } from '../../db/versions.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'

/** The files at one moment of a line. */
export interface Point {
  readonly snapshot: SnapshotId
  /** The commit that changed the point before into this one; null for a hand edit. */
  readonly by: CommitRecord | null
  /** The latest commit so far, and the version whose git commit these files belong with. */
  readonly after: CommitRecord | null
  readonly versionId: string
}

/** The files just before and after a commit. A rewind returns to its parent, so what it adds to that are hand edits. */
function pointsAround(db: Db, commit: CommitRecord, version: Version, previous: Point): Point[] {
  const jumps = jumpsOf(commit).files
  const before = !jumps && db.manifests.of(commit.id)[0]?.before
  const by = before ? commit : null
  const own = { snapshot: version.snapshot, by, after: commit, versionId: version.id }
  return before ? [{ ...previous, snapshot: before, by: null }, own] : [own]
}

/** The line that ends at `tip`, oldest first. It starts at one of `known`, at the root, or where the backups do. */
export function pointsTo(db: Db, sessionId: string, tip: Version, known: ReadonlySet<string> = new Set()): Point[] {
  const versions = [tip]
  for (let last = tip; !known.has(last.id); versions.unshift(last)) {
    const parent = db.versions.find(last.parents[0] ?? null)
    if (!parent || db.commits.find(parent.id)?.expired) break
    last = parent
  }
  const onLine = new Set(versions.map(({ id }) => id))
  const bases = new Map(db.branches.of(sessionId).map(({ startVersionId, baseId }) => [startVersionId, baseId]))
  const points: Point[] = []
  for (const version of versions) {
    const { id, snapshot } = version
    const previous = points.at(-1)
    // A sub-agent may start in the middle of a turn. On its parent's line that is no point; on its own it is the turn's.
    const baseId = bases.get(id) ?? null
    const commit = db.commits.find(id) ?? (baseId && onLine.has(baseId) ? null : (db.commits.find(baseId) ?? null))
    if (!previous) points.push({ snapshot, by: null, after: commit, versionId: id })
    else if (commit && !commit.expired) points.push(...pointsAround(db, commit, version, previous))
    else if (version === tip) points.push({ ...previous, snapshot, by: null })
  }
  return points
}

/**
 * What looks like a hand edit between two points may be the work of another session in the same folder, or of a
 * process that the last turn left running.
 */
export function pointsOfOthers(db: Db, workspaceId: string | null, from: Point, until: number): Point[] {
  if (!workspaceId || !from.after) return []
  const { sessionId, createdAt } = from.after
  const commits = db.commits.madeIn(workspaceId, createdAt, until).filter(({ expired }) => !expired)
  return commits.flatMap((commit) => {
    const entries = db.manifests.of(commit.id).filter(({ late }) => late || commit.sessionId !== sessionId)
    const [before, after] = [entries[0]?.before, entries.at(-1)?.after]
    if (!before || !after) return []
    return [
      { ...from, snapshot: before, by: null },
      { ...from, snapshot: after, by: commit },
    ]
  })
}
