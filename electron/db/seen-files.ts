import type { Db } from './database.ts'

// What each conversation last saw of a file is stored, so that a stale write is refused after a restart too.

export function loadSeenFiles(db: Db, conversationId: string): Record<string, string> {
  const sql = 'SELECT path, digest FROM seen_files WHERE conversation_id = ?'
  const rows = db.all<{ path: string; digest: string }>(sql, conversationId)
  return Object.fromEntries(rows.map(({ path, digest }) => [path, digest]))
}

export function saveSeenFile(db: Db, conversationId: string, path: string, digest: string): void {
  db.run('INSERT OR REPLACE INTO seen_files VALUES (?, ?, ?, ?)', conversationId, path, digest, Date.now())
}

export function forgetSeenFiles(db: Db, before: number): void {
  db.run('DELETE FROM seen_files WHERE seen_at < ?', before)
}
