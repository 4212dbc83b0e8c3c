import { Queries } from './table.ts'

/** A group's members began between these two times, which tells them from strangers that were given its id later. */
export interface RecordedGroup {
  readonly pid: number
  readonly startedAt: number
  readonly seenAt: number
}

export class ProcessGroups extends Queries {
  /** Recording a group again moves only `seenAt`. */
  record(pid: number): void {
    const sql = 'INSERT INTO process_groups VALUES (?, ?, ?) ON CONFLICT (pid) DO UPDATE SET seen_at = excluded.seen_at'
    this.sql.unsynced(() => this.sql.run(sql, pid, Date.now(), Date.now()))
  }

  forget(pid: number): void {
    this.sql.unsynced(() => this.sql.run('DELETE FROM process_groups WHERE pid = ?', pid))
  }

  list(): RecordedGroup[] {
    return this.sql.all<RecordedGroup>('SELECT pid, started_at AS startedAt, seen_at AS seenAt FROM process_groups')
  }
}
