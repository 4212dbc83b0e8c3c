import { Queries } from './table.ts'

// What each conversation last saw of a file is stored, so that a stale write is refused after a restart too.

export class SeenFiles extends Queries {
  of(conversationId: string): Record<string, string> {
    const sql = 'SELECT path, digest FROM seen_files WHERE conversation_id = ?'
    const rows = this.sql.all<{ path: string; digest: string }>(sql, conversationId)
    return Object.fromEntries(rows.map(({ path, digest }) => [path, digest]))
  }

  save(conversationId: string, path: string, digest: string): void {
    this.sql.run('INSERT OR REPLACE INTO seen_files VALUES (?, ?, ?, ?)', conversationId, path, digest, Date.now())
  }

  forget(before: number): void {
    this.sql.run('DELETE FROM seen_files WHERE seen_at < ?', before)
  }
}
