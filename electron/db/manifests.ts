import type { PathChange, SnapshotId } from '../snapshots/manifest.ts'
import { Queries } from './table.ts'

/** One entry of a commit's backup manifest. `after` is null while its tool call runs. */
export interface ManifestEntry {
  readonly callId: string | null
  readonly before: SnapshotId
  readonly after: SnapshotId | null
  /** Paths that were captured because a file tool named them. */
  readonly include: readonly string[]
  readonly changes: readonly PathChange[]
  /** The paths of `changes` whose change may be the user's. */
  readonly unsure?: readonly string[]
  /** When a turn last stored it. Format 5 has none. */
  readonly at?: number
  /** Set for what a process wrote after its call: where, and the version from which on the files have it. */
  readonly late?: { readonly workspaceId: string; readonly versionId: string }
  /** Set where a rewind did not write the entry but left it in force: it is part of a revert of this commit. */
  readonly carriedFor?: string
}

export class Manifests extends Queries {
  #entriesOf(commitId: string): ManifestEntry[] {
    return this.sql.documents('SELECT data FROM manifests WHERE commit_id = ? ORDER BY position', commitId)
  }

  of(commitId: string): ManifestEntry[] {
    return this.#entriesOf(commitId).filter(({ carriedFor }) => !carriedFor)
  }

  carriedBy(commitId: string): ManifestEntry[] {
    return this.#entriesOf(commitId).filter(({ carriedFor }) => carriedFor)
  }

  /** How many entries there are, which is the position of the next. */
  lengthOf(commitId: string): number {
    return this.sql.all('SELECT position FROM manifests WHERE commit_id = ?', commitId).length
  }

  save(commitId: string, position: number, entry: ManifestEntry): void {
    this.sql.run('INSERT OR REPLACE INTO manifests VALUES (?, ?, ?)', commitId, position, JSON.stringify(entry))
  }
}
