import { isDeepStrictEqual } from 'node:util'
import type { FileChange } from '../../shared/files.ts'
import type { Db } from '../db/database.ts'
import { selectDocuments } from '../db/documents.ts'
import { toFileDiffs } from '../merge/plan.ts'
import type { PathChange, SnapshotId, Transition } from '../snapshots/manifest.ts'

/** One entry of a commit's backup manifest. `after` is null while its tool call runs. */
export interface ManifestEntry {
  readonly callId: string | null
  readonly before: SnapshotId
  readonly after: SnapshotId | null
  /** Paths that were captured because a file tool named them. */
  readonly include: readonly string[]
  readonly changes: readonly PathChange[]
}

export function manifestOf(db: Db, commitId: string): ManifestEntry[] {
  return selectDocuments(db, 'SELECT data FROM manifests WHERE commit_id = ? ORDER BY position', commitId)
}

export function saveManifestEntry(db: Db, commitId: string, position: number, entry: ManifestEntry): void {
  db.run('INSERT OR REPLACE INTO manifests VALUES (?, ?, ?)', commitId, position, JSON.stringify(entry))
}

export function stepsOf(manifest: readonly ManifestEntry[]): Transition[] {
  return manifest.flatMap(({ before, after, changes }) => (after && changes.length > 0 ? [{ before, after }] : []))
}

/** The steps whose revert makes these changes again. */
export function backwards(steps: readonly Transition[]): Transition[] {
  return steps.map(({ before, after }) => ({ before: after, after: before })).toReversed()
}

export function pathsOf(manifest: readonly ManifestEntry[]): string[] {
  return [...new Set(manifest.flatMap((entry) => entry.changes.map((change) => change.path)))]
}

/** Each path from its first state to its last, without those that ended as they began. */
export function netChanges(manifest: readonly ManifestEntry[]): PathChange[] {
  const byPath = new Map<string, PathChange>()
  for (const change of manifest.flatMap((entry) => entry.changes)) {
    byPath.set(change.path, { ...change, before: byPath.get(change.path)?.before ?? change.before })
  }
  return [...byPath.values()].filter((change) => !isDeepStrictEqual(change.before, change.after))
}

export function toFileChanges(changes: PathChange[]): FileChange[] {
  return toFileDiffs(changes).map(({ path, change }) => ({ path, change }))
}
