import type { NamedText } from '../../shared/projects.ts'
import { Queries } from './table.ts'

/** The commands, servers and scripts that the user has read and trusted. */
export class TrustedTexts extends Queries {
  /** The latest last. Earlier ones stay, for the worktrees that still have them. */
  of(projectId: string): NamedText[] {
    return this.sql.all('SELECT name, text FROM trusted_texts WHERE project_id = ? ORDER BY rowid', projectId)
  }

  add(projectId: string, { name, text }: NamedText): void {
    this.sql.run('INSERT OR REPLACE INTO trusted_texts VALUES (?, ?, ?)', projectId, name, text)
  }
}
