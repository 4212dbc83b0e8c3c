import type { Db } from './database.ts'

/** A group's members began between these two times, which tells them from strangers that were given its id later. */
export interface RecordedGroup {
  readonly pid: number
  readonly startedAt: number
  readonly seenAt: number
}

/** Recording a group again moves only `seenAt`. */
export function recordGroup(db: Db, pid: number): void {
  const sql = 'INSERT INTO process_groups VALUES (?, ?, ?) ON CONFLICT (pid) DO UPDATE SET seen_at = excluded.seen_at'
  db.run(sql, pid, Date.now(), Date.now())
}

export function forgetGroup(db: Db, pid: number): void {
  db.run('DELETE FROM process_groups WHERE pid = ?', pid)
}

export function listGroups(db: Db): RecordedGroup[] {
  return db.all<RecordedGroup>('SELECT pid, started_at AS startedAt, seen_at AS seenAt FROM process_groups')
}
