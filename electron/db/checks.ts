import { Table } from './table.ts'

/** The result of a check that came to its own end. */
export interface CheckRecord {
  /** A digest of the project, the files and the command. */
  readonly id: string
  readonly projectId: string
  /** A digest of what else the run was given. With another, the result is shown and not reused. */
  readonly setup: string
  readonly command: string
  readonly status: 'passed' | 'failed'
  readonly output: string
  readonly seconds: number
  readonly endedAt: number
}

const mostKept = 5000

export class CheckRows extends Table<CheckRecord> {
  statusesIn(projectId: string): Map<string, CheckRecord['status']> {
    const query = 'SELECT id, status FROM checks WHERE project_id = ?'
    const rows = this.sql.all<Pick<CheckRecord, 'id' | 'status'>>(query, projectId)
    return new Map(rows.map(({ id, status }) => [id, status]))
  }

  forget(endedBefore: number): void {
    const latest = 'SELECT id FROM checks WHERE ended_at >= ? ORDER BY ended_at DESC LIMIT ?'
    this.sql.run(`DELETE FROM checks WHERE id NOT IN (${latest})`, endedBefore, mostKept)
  }
}
