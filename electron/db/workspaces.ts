import { isDeepStrictEqual } from 'node:util'
import { PleachError } from '../../shared/errors.ts'
import type { Workspace } from '../../shared/projects.ts'
import { newId } from '../system/ids.ts'
import { branchesIn } from './branches.ts'
import type { Db } from './database.ts'
import { getProjectRepository } from './projects.ts'

/** A workspace's row, which clients are shown as it is. */
export type WorkspaceRecord = Workspace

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

type Row = Omit<WorkspaceRecord, 'runCommandActive' | 'runCommandFailed'> & { readonly run: number }

const select = `SELECT id, project_id AS projectId, kind, name, directory, branch, status, message, port, setup,
  run_command_active AS run FROM workspaces`

// Below the ports that operating systems hand to outgoing connections.
const firstPort = 20_000
const portsEach = 10

const runStates = { idle: 0, active: 1, failed: 2 }

function toWorkspace({ run, ...row }: Row): WorkspaceRecord {
  return { ...row, runCommandActive: run === runStates.active, runCommandFailed: run === runStates.failed }
}

/** A removed workspace keeps its row, so that its branches and operations still name it. */
export function getWorkspace(db: Db, id: string): WorkspaceRecord {
  const row = db.get<Row>(`${select} WHERE id = ?`, id)
  if (!row) throw new PleachError('NotFoundError', `There is no workspace ${id}. Open its folder first.`)
  return toWorkspace(row)
}

export function findWorkspace(db: Db, directory: string): WorkspaceRecord | undefined {
  const row = db.get<Row>(`${select} WHERE directory = ? AND status != 'removed'`, directory)
  return row && toWorkspace(row)
}

/** The workspaces that are not removed, of one project or of all: local ones first, then by age. */
export function listWorkspaces(db: Db, projectId?: string): WorkspaceRecord[] {
  const sql = `${select} WHERE status != 'removed' AND project_id = coalesce(?, project_id) ORDER BY kind, rowid`
  return db.all<Row>(sql, projectId ?? null).map(toWorkspace)
}

/** The start of a port range that no workspace has: `preferred`, if that is free. */
export function freePort(db: Db, preferred = firstPort): number {
  const taken = new Set(listWorkspaces(db).map(({ port }) => port))
  let port = taken.has(preferred) ? firstPort : preferred
  while (taken.has(port)) port += portsEach
  return port
}

export function addWorkspace(
  db: Db,
  workspace: Pick<WorkspaceRecord, 'projectId' | 'kind' | 'name' | 'directory' | 'branch' | 'status'>,
  origin: Origin | null = null,
): WorkspaceRecord {
  const id = newId()
  db.run(
    `INSERT INTO workspaces (id, project_id, kind, name, directory, branch, status, port, origin)
     VALUES (@id, @projectId, @kind, @name, @directory, @branch, @status, @port, @origin)`,
    { ...workspace, id, port: freePort(db), origin: origin && JSON.stringify(origin) },
  )
  db.touch({ table: 'workspaces', id })
  return getWorkspace(db, id)
}

export type WorkspaceChange = Partial<Omit<WorkspaceRecord, 'id' | 'projectId' | 'kind'>>

export function changeWorkspace(db: Db, id: string, change: WorkspaceChange): WorkspaceRecord {
  const before = getWorkspace(db, id)
  const workspace = { ...before, ...change }
  if (isDeepStrictEqual(workspace, before)) return before
  const { runCommandActive, runCommandFailed, ...columns } = workspace
  db.run(
    `UPDATE workspaces SET name = @name, directory = @directory, branch = @branch, status = @status, message = @message,
     port = @port, setup = @setup, run_command_active = @run WHERE id = @id`,
    { ...columns, run: runStates[runCommandActive ? 'active' : runCommandFailed ? 'failed' : 'idle'] },
  )
  db.touch({ table: 'workspaces', id })
  // A branch shows no workspace while its own is removed.
  if ((before.status === 'removed') !== (workspace.status === 'removed'))
    for (const branch of branchesIn(db, id)) db.touch({ table: 'branches', id: branch.id })
  return workspace
}

/** The repository that lists a workspace; null for a folder without git. */
export function repositoryOf(db: Db, { id, projectId }: WorkspaceRecord): string | null {
  return getOrigin(db, id)?.repository ?? getProjectRepository(db, projectId)
}

/** Follows a repository to its new place, in removed worktrees and their saves too. */
export function repointRepository(db: Db, from: string, to: string): void {
  for (const [table, column] of Object.entries({ workspaces: 'origin', saves: 'data' })) {
    const moved = `${column} = json_set(${column}, '$.repository', ?)`
    db.run(`UPDATE ${table} SET ${moved} WHERE ${column} ->> 'repository' = ?`, to, from)
  }
}

export function getOrigin(db: Db, id: string): Origin | null {
  const origin = db.get<{ origin: string | null }>('SELECT origin FROM workspaces WHERE id = ?', id)?.origin
  return origin ? (JSON.parse(origin) as Origin) : null
}

export function setOrigin(db: Db, id: string, origin: Origin): void {
  db.run('UPDATE workspaces SET origin = ? WHERE id = ?', JSON.stringify(origin), id)
}
