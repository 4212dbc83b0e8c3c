import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import type { Db } from './database.ts'
import { selectDocuments } from './documents.ts'

/** One entry of a commit's backup manifest. `after` is null while its tool call runs. */
export interface ManifestEntry {
  readonly callId: string | null
  readonly before: SnapshotId
  readonly after: SnapshotId | null
  /** Paths that were captured because a file tool named them. */
  readonly include: readonly string[]
  readonly changes: readonly PathChange[]
  /** Set where a rewind did not write the entry but left it in force: it is part of a revert of this commit. */
  readonly carriedFor?: string
}

function entriesOf(db: Db, commitId: string): ManifestEntry[] {
  return selectDocuments(db, 'SELECT data FROM manifests WHERE commit_id = ? ORDER BY position', commitId)
}

export function manifestOf(db: Db, commitId: string): ManifestEntry[] {
  return entriesOf(db, commitId).filter(({ carriedFor }) => !carriedFor)
}

export function carriedBy(db: Db, commitId: string): ManifestEntry[] {
  return entriesOf(db, commitId).filter(({ carriedFor }) => carriedFor)
}

export function saveManifestEntry(db: Db, commitId: string, position: number, entry: ManifestEntry): void {
  db.run('INSERT OR REPLACE INTO manifests VALUES (?, ?, ?)', commitId, position, JSON.stringify(entry))
}
