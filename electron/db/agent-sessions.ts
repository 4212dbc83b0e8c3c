import { Queries } from './table.ts'

/** The ids of the sessions that other agents keep for Pleach. They outlast a rewind or a deletion, as the agent's files do. */
export class AgentSessions extends Queries {
  has(id: string): boolean {
    return this.sql.get('SELECT 1 FROM agent_sessions WHERE id = ?', id) !== undefined
  }

  add(id: string): void {
    this.sql.run('INSERT OR IGNORE INTO agent_sessions VALUES (?)', id)
  }

  delete(id: string): void {
    this.sql.run('DELETE FROM agent_sessions WHERE id = ?', id)
  }
}
