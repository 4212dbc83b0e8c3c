import type { GitChange, GitState } from '../git/state/changes.ts'
import { Queries } from './table.ts'

export class GitRecords extends Queries {
  /** What a commit did to git's state, in order. */
  changesOf(commitId: string): GitChange[] {
    return this.sql.documents<GitChange[]>('SELECT data FROM git_changes WHERE commit_id = ?', commitId).flat()
  }

  saveChanges(commitId: string, changes: readonly GitChange[]): void {
    this.sql.run('INSERT OR REPLACE INTO git_changes VALUES (?, ?)', commitId, JSON.stringify(changes))
  }

  /** As the workspace's latest writing call found it, for the start after a crash. */
  stateOf(workspaceId: string): GitState | null {
    return (
      this.sql.documents<GitState | null>('SELECT data FROM git_states WHERE workspace_id = ?', workspaceId)[0] ?? null
    )
  }

  saveState(workspaceId: string, state: GitState | null): void {
    const sql =
      'INSERT INTO git_states VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data WHERE data != excluded.data'
    this.sql.run(sql, workspaceId, JSON.stringify(state))
  }
}
