import { PleachError } from '../../shared/errors.ts'
import type { Workspace } from '../../shared/projects.ts'
import type { Db } from './database.ts'

/** What Pleach knows of a worktree that it made itself. */
export interface Origin {
  /** The project's repository, or Pleach's stand-in where the project has no commit. */
  readonly repository: string
  /** Null once a failed creation has been taken back. */
  readonly branch: string | null
  readonly startCommand: string
  /** The branch that it was started from, by its local name. A tag or a commit gives none. */
  readonly base?: string
}

type Row = Omit<Workspace, 'runCommandActive' | 'runCommandFailed'> & { readonly run: number }

const select = `SELECT id, project_id AS projectId, kind, name, directory, branch, status, message, port, setup,
  run_command_active AS run FROM workspaces`

// Below the ports that operating systems hand to outgoing connections.
const firstPort = 20_000
const portsEach = 10

const runStates = { idle: 0, active: 1, failed: 2 }

function toWorkspace({ run, ...row }: Row): Workspace {
  return { ...row, runCommandActive: run === runStates.active, runCommandFailed: run === runStates.failed }
}

/** A removed workspace keeps its row, so that its branches and operations still name it. */
export function getWorkspace(db: Db, id: string): Workspace {
  const row = db.get<Row>(`${select} WHERE id = ?`, id)
  if (!row) throw new PleachError('NotFoundError', `There is no workspace ${id}. Open its folder first.`)
  return toWorkspace(row)
}

export function findWorkspace(db: Db, directory: string): Workspace | undefined {
  const row = db.get<Row>(`${select} WHERE directory = ? AND status != 'removed'`, directory)
  return row && toWorkspace(row)
}

/** The workspaces that are not removed, of one project or of all: local ones first, then by age. */
export function listWorkspaces(db: Db, projectId?: string): Workspace[] {
  return db
    .all<Row>(
      `${select} WHERE status != 'removed' AND project_id = coalesce(?, project_id) ORDER BY kind, rowid`,
      projectId ?? null,
    )
    .map(toWorkspace)
}

/** The start of a port range that no workspace has: `preferred`, if that is free. */
export function freePort(db: Db, preferred = firstPort): number {
  const taken = new Set(listWorkspaces(db).map(({ port }) => port))
  let port = taken.has(preferred) ? firstPort : preferred
  while (taken.has(port)) port += portsEach
  return port
}

export function insertWorkspace(
  db: Db,
  workspace: Pick<Workspace, 'id' | 'projectId' | 'kind' | 'name' | 'directory' | 'branch' | 'status'>,
  origin: Origin | null,
): Workspace {
  const { id, projectId, kind, name, directory, branch, status } = workspace
  db.run(
    `INSERT INTO workspaces (id, project_id, kind, name, directory, branch, status, port, origin)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    id,
    projectId,
    kind,
    name,
    directory,
    branch,
    status,
    freePort(db),
    origin && JSON.stringify(origin),
  )
  return getWorkspace(db, id)
}

export function saveWorkspace(db: Db, workspace: Workspace): void {
  const { id, branch, status, message, port, setup, runCommandActive, runCommandFailed } = workspace
  db.run(
    'UPDATE workspaces SET branch = ?, status = ?, message = ?, port = ?, setup = ?, run_command_active = ? WHERE id = ?',
    branch,
    status,
    message,
    port,
    setup,
    runStates[runCommandActive ? 'active' : runCommandFailed ? 'failed' : 'idle'],
    id,
  )
}

export function moveWorkspace(db: Db, id: string, directory: string, name: string): void {
  db.run('UPDATE workspaces SET directory = ?, name = ? WHERE id = ?', directory, name, id)
}

export function getOrigin(db: Db, id: string): Origin | null {
  const origin = db.get<{ origin: string | null }>('SELECT origin FROM workspaces WHERE id = ?', id)?.origin
  return origin ? (JSON.parse(origin) as Origin) : null
}

export function setOrigin(db: Db, id: string, origin: Origin): void {
  db.run('UPDATE workspaces SET origin = ? WHERE id = ?', JSON.stringify(origin), id)
}

export function setPending(db: Db, id: string, pending: object | null): void {
  db.run('UPDATE workspaces SET pending = ? WHERE id = ?', pending && JSON.stringify(pending), id)
}

export function listPending(db: Db): unknown[] {
  return db
    .all<{ pending: string }>('SELECT pending FROM workspaces WHERE pending IS NOT NULL')
    .map(({ pending }): unknown => JSON.parse(pending))
}

export function setRestored(db: Db, id: string, savedId: string): void {
  db.run('UPDATE workspaces SET restored = ? WHERE id = ?', savedId, id)
}

export function wasLastRestored(db: Db, id: string, savedId: string): boolean {
  return db.get('SELECT 1 FROM workspaces WHERE id = ? AND restored = ?', id, savedId) !== undefined
}
