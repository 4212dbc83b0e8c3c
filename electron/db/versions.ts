import { PleachError } from '../../shared/errors.ts'
import { Queries } from './table.ts'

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

/** Ends the id of a version that only marks a point in the ancestry. It has its parent's files, and needs those kept. */
export const lateSuffix = '-late'

type Row = Omit<Version, 'parents'> & { readonly parents: string }

export class VersionRows extends Queries {
  #select(column: 'id' | 'session_id', value: string | null): Version[] {
    return this.sql
      .all<Row>(`SELECT id, snapshot, parents, head FROM versions WHERE ${column} = ?`, value)
      .map((row) => ({ ...row, parents: JSON.parse(row.parents) as string[] }))
  }

  save(sessionId: string, { id, snapshot, parents, head = null }: Version): void {
    const sql = 'INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?)'
    this.sql.run(sql, id, sessionId, snapshot, JSON.stringify(parents), head)
  }

  find(id: string | null): Version | undefined {
    return this.#select('id', id)[0]
  }

  get(id: string | null): Version {
    const version = this.find(id)
    if (!version)
      throw new PleachError('SnapshotError', 'No snapshot of the files exists for that point. Pick another.')
    return version
  }

  of(sessionId: string): Version[] {
    return this.#select('session_id', sessionId)
  }
}
