import { PleachError } from '../../shared/errors.ts'
import type { Db } from './database.ts'

/**
 * A point in the file ancestry, where merges find their bases. Each commit has one under its own id. Spawns, forks and
 * merges add others, because the files of that moment may hold hand edits that no commit has.
 */
export interface Version {
  readonly id: string
  readonly snapshot: string
  readonly parents: string[]
  /** The git commit that these files belong with. */
  readonly head?: string | null
}

type Row = Omit<Version, 'parents'> & { readonly parents: string }

function select(db: Db, column: 'id' | 'session_id', value: string | null): Version[] {
  return db
    .all<Row>(`SELECT id, snapshot, parents, head FROM versions WHERE ${column} = ?`, value)
    .map((row) => ({ ...row, parents: JSON.parse(row.parents) as string[] }))
}

export function saveVersion(db: Db, sessionId: string, { id, snapshot, parents, head = null }: Version): void {
  const sql = 'INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?)'
  db.run(sql, id, sessionId, snapshot, JSON.stringify(parents), head)
}

export function findVersion(db: Db, id: string | null): Version | undefined {
  return select(db, 'id', id)[0]
}

export function getVersion(db: Db, id: string | null): Version {
  const version = findVersion(db, id)
  if (!version) throw new PleachError('SnapshotError', 'No snapshot of the files exists for that point. Pick another.')
  return version
}

export function versionsOf(db: Db, sessionId: string): Version[] {
  return select(db, 'session_id', sessionId)
}
