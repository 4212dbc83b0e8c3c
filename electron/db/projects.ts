import { PleachError } from '../../shared/errors.ts'
import { ProjectSettings, type Project } from '../../shared/projects.ts'
import { ofProject, Queries } from './table.ts'

interface Row extends Omit<Project, 'trusted'> {
  readonly repository: string | null
  readonly trusted: number
  readonly open: number
  readonly agents_wrote: number
  readonly settings: string
}

function toProject({ id, name, directory, kind, trusted }: Row): Project {
  return { id, name, directory, kind, trusted: trusted === 1 }
}

export class Projects extends Queries {
  #row(id: string): Row {
    const row = this.sql.get<Row>('SELECT * FROM projects WHERE id = ?', id)
    if (!row) throw new PleachError('NotFoundError', `There is no project ${id}. Open its folder first.`)
    return row
  }

  #set(id: string, column: 'open' | 'trusted' | 'settings' | 'agents_wrote', value: number | string): void {
    this.sql.run(`UPDATE projects SET ${column} = ? WHERE id = ?`, value, this.#row(id).id)
    this.sql.touch({ table: 'projects', id })
  }

  get(id: string): Project {
    return toProject(this.#row(id))
  }

  /** The open projects, in the order of their first opening. */
  list(): Project[] {
    return this.sql.all<Row>('SELECT * FROM projects WHERE open ORDER BY rowid').map(toProject)
  }

  /** Git's common folder, which all of a project's worktrees share; null without git. */
  repositoryOf(id: string): string | null {
    return this.#row(id).repository
  }

  findByRepository(repository: string): Project | undefined {
    const row = this.sql.get<Row>('SELECT * FROM projects WHERE repository = ?', repository)
    return row && toProject(row)
  }

  /** Adds a project, or records that a known one has moved, or has gained or lost its repository. */
  save(project: Omit<Project, 'trusted'>, repository: string | null): void {
    const sql = `INSERT INTO projects (id, repository, name, directory, kind) VALUES (@id, @repository, @name, @directory, @kind)
      ON CONFLICT (id) DO UPDATE SET repository = @repository, name = @name, directory = @directory, kind = @kind`
    this.sql.run(sql, { ...project, repository })
    this.sql.touch({ table: 'projects', id: project.id })
  }

  isOpen(id: string): boolean {
    return this.#row(id).open === 1
  }

  setOpen(id: string, open: boolean): void {
    if (this.isOpen(id) !== open) this.#set(id, 'open', Number(open))
  }

  setTrusted(id: string, trusted: boolean): void {
    if (!trusted) this.sql.run('DELETE FROM trusted_texts WHERE project_id = ?', id)
    this.#set(id, 'trusted', Number(trusted))
  }

  /** Whether an agent that was not allowed everything has ever edited a file or run a command in the sandbox. */
  haveAgentsWritten(id: string): boolean {
    return this.#row(id).agents_wrote === 1
  }

  noteAgentsWrite(id: string): void {
    if (!this.haveAgentsWritten(id)) this.#set(id, 'agents_wrote', 1)
  }

  settingsOf(id: string): ProjectSettings {
    return ProjectSettings.parse(JSON.parse(this.#row(id).settings))
  }

  saveSettings(id: string, settings: ProjectSettings): void {
    this.#set(id, 'settings', JSON.stringify(settings))
  }

  /** Closed ones too, and those whose last session has been deleted. */
  all(): { projectId: string; name: string; hasSnapshots: number }[] {
    return this.sql.all(`SELECT id AS projectId, name,
      EXISTS (SELECT 1 FROM sessions JOIN versions ON session_id = sessions.id WHERE project_id = projects.id) AS hasSnapshots
      FROM projects ORDER BY rowid`)
  }

  /** The snapshots of the saved worktrees, and of the commits that have not expired. */
  neededSnapshots(id: string): string[] {
    const query = `WITH kept AS (SELECT id FROM commits WHERE ${ofProject} AND NOT data ->> 'expired')
      SELECT snapshot FROM versions WHERE id IN kept
      UNION SELECT value FROM manifests, json_each(json_extract(data, '$.before', '$.after')) WHERE commit_id IN kept
      UNION SELECT data ->> 'snapshot' FROM saves
        WHERE NOT data ->> 'spent' AND workspace_id IN (SELECT id FROM workspaces WHERE project_id = ?)`
    return this.sql.all<{ snapshot: string | null }>(query, id, id).flatMap(({ snapshot }) => snapshot ?? [])
  }
}
