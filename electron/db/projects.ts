import { PleachError } from '../../shared/errors.ts'
import { ProjectSettings, type Project } from '../../shared/projects.ts'
import type { Db } from './database.ts'

interface Row extends Omit<Project, 'trusted'> {
  readonly repository: string | null
  readonly trusted: number
  readonly open: number
  readonly settings: string
}

function toProject({ id, name, directory, kind, trusted }: Row): Project {
  return { id, name, directory, kind, trusted: trusted === 1 }
}

function getRow(db: Db, id: string): Row {
  const row = db.get<Row>('SELECT * FROM projects WHERE id = ?', id)
  if (!row) throw new PleachError('NotFoundError', `There is no project ${id}. Open its folder first.`)
  return row
}

function set(db: Db, id: string, column: 'open' | 'trusted' | 'settings', value: number | string): void {
  db.run(`UPDATE projects SET ${column} = ? WHERE id = ?`, value, getRow(db, id).id)
  db.touch({ table: 'projects', id })
}

export function getProject(db: Db, id: string): Project {
  return toProject(getRow(db, id))
}

/** The open projects, in the order of their first opening. */
export function listProjects(db: Db): Project[] {
  return db.all<Row>('SELECT * FROM projects WHERE open ORDER BY rowid').map(toProject)
}

/** Git's common folder, which all of a project's worktrees share; null without git. */
export function getProjectRepository(db: Db, id: string): string | null {
  return getRow(db, id).repository
}

export function findProjectByRepository(db: Db, repository: string): Project | undefined {
  const row = db.get<Row>('SELECT * FROM projects WHERE repository = ?', repository)
  return row && toProject(row)
}

/** Adds a project, or records that a known one has moved, or has gained or lost its repository. */
export function saveProject(db: Db, project: Omit<Project, 'trusted'>, repository: string | null): void {
  const sql = `INSERT INTO projects (id, repository, name, directory, kind) VALUES (@id, @repository, @name, @directory, @kind)
    ON CONFLICT (id) DO UPDATE SET repository = @repository, name = @name, directory = @directory, kind = @kind`
  db.run(sql, { ...project, repository })
  db.touch({ table: 'projects', id: project.id })
}

export function isProjectOpen(db: Db, id: string): boolean {
  return getRow(db, id).open === 1
}

export function setProjectOpen(db: Db, id: string, open: boolean): void {
  if (isProjectOpen(db, id) !== open) set(db, id, 'open', Number(open))
}

export function setProjectTrusted(db: Db, id: string, trusted: boolean): void {
  set(db, id, 'trusted', Number(trusted))
}

export function getProjectSettings(db: Db, id: string): ProjectSettings {
  return ProjectSettings.parse(JSON.parse(getRow(db, id).settings))
}

export function saveProjectSettings(db: Db, id: string, settings: ProjectSettings): void {
  set(db, id, 'settings', JSON.stringify(settings))
}
