import { isDeepStrictEqual } from 'node:util'
import { PleachError } from '../../shared/errors.ts'
import { portsEach } from '../../shared/ports.ts'
import type { Workspace } from '../../shared/projects.ts'
import { newId } from '../system/ids.ts'
import { Queries } from './table.ts'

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
  /** Checks run in it, and no list or event shows it. */
  readonly hidden?: true
  /** The workspace that it branched off. */
  readonly parentId?: string
  /** The files that it began with held an agent's work. */
  readonly fromAgent?: boolean
  /** Format 5 has none. */
  readonly createdAt?: number
}

type Row = Omit<WorkspaceRecord, 'runCommandActive' | 'runCommandFailed'> & { readonly run: number }

const select = `SELECT id, project_id AS projectId, kind, name, directory, branch, status, message, port, setup,
  run_command_active AS run FROM workspaces`

// Below the ports that operating systems hand to outgoing connections.
const firstPort = 20_000

const runStates = { idle: 0, active: 1, failed: 2 }

function toWorkspace({ run, ...row }: Row): WorkspaceRecord {
  return { ...row, runCommandActive: run === runStates.active, runCommandFailed: run === runStates.failed }
}

export type WorkspaceChange = Partial<Omit<WorkspaceRecord, 'id' | 'projectId' | 'kind'>>

export class WorkspaceRows extends Queries {
  /** A removed workspace keeps its row, so that its branches and operations still name it. */
  get(id: string): WorkspaceRecord {
    const row = this.sql.get<Row>(`${select} WHERE id = ?`, id)
    if (!row) throw new PleachError('NotFoundError', `There is no workspace ${id}. Open its folder first.`)
    return toWorkspace(row)
  }

  at(directory: string): WorkspaceRecord | undefined {
    const row = this.sql.get<Row>(`${select} WHERE directory = ? AND status != 'removed'`, directory)
    return row && toWorkspace(row)
  }

  /** The workspaces that are not removed, of one project or of all: local ones first, then by age. */
  list(projectId?: string): WorkspaceRecord[] {
    const sql = `${select} WHERE status != 'removed' AND origin ->> 'hidden' IS NULL
      AND project_id = coalesce(?, project_id) ORDER BY kind, rowid`
    return this.sql.all<Row>(sql, projectId ?? null).map(toWorkspace)
  }

  hidden(): WorkspaceRecord[] {
    return this.sql.all<Row>(`${select} WHERE status != 'removed' AND origin ->> 'hidden'`).map(toWorkspace)
  }

  /** When the project's worktrees were made, removed ones too, earliest first. */
  creationTimes(projectId: string, since: number): number[] {
    const sql = "SELECT origin ->> 'createdAt' AS at FROM workspaces WHERE project_id = ? AND at > ? ORDER BY at"
    return this.sql.all<{ at: number }>(sql, projectId, since).map(({ at }) => at)
  }

  folders(): Pick<WorkspaceRecord, 'projectId' | 'directory'>[] {
    return this.sql.all("SELECT project_id AS projectId, directory FROM workspaces WHERE status != 'removed'")
  }

  /** The start of a port range that no workspace has: `preferred`, if that is free. */
  freePort(preferred = firstPort, busy: readonly number[] = []): number {
    const taken = new Set([...busy, ...[...this.list(), ...this.hidden()].map(({ port }) => port)])
    let port = taken.has(preferred) ? firstPort : preferred
    while (taken.has(port)) port += portsEach
    return port
  }

  add(
    workspace: Pick<WorkspaceRecord, 'projectId' | 'kind' | 'name' | 'directory' | 'branch' | 'status'>,
    origin: Origin | null = null,
  ): WorkspaceRecord {
    const id = newId()
    this.sql.run(
      `INSERT INTO workspaces (id, project_id, kind, name, directory, branch, status, port, origin)
       VALUES (@id, @projectId, @kind, @name, @directory, @branch, @status, @port, @origin)`,
      { ...workspace, id, port: this.freePort(), origin: origin && JSON.stringify(origin) },
    )
    this.sql.touch({ table: 'workspaces', id })
    return this.get(id)
  }

  update(id: string, change: WorkspaceChange): WorkspaceRecord {
    const before = this.get(id)
    const workspace = { ...before, ...change }
    if (isDeepStrictEqual(workspace, before)) return before
    const { runCommandActive, runCommandFailed, ...columns } = workspace
    this.sql.run(
      `UPDATE workspaces SET name = @name, directory = @directory, branch = @branch, status = @status, message = @message,
       port = @port, setup = @setup, run_command_active = @run WHERE id = @id`,
      { ...columns, run: runStates[runCommandActive ? 'active' : runCommandFailed ? 'failed' : 'idle'] },
    )
    this.sql.touch({ table: 'workspaces', id })
    // A branch shows no workspace while its own is removed.
    if ((before.status === 'removed') !== (workspace.status === 'removed'))
      for (const branch of this.sql.all<{ id: string }>('SELECT id FROM branches WHERE workspace_id = ?', id))
        this.sql.touch({ table: 'branches', id: branch.id })
    return workspace
  }

  /** The repository that lists a workspace; null for a folder without git. */
  repositoryOf({ id, projectId }: WorkspaceRecord): string | null {
    const sql = 'SELECT repository FROM projects WHERE id = ?'
    return this.originOf(id)?.repository ?? this.sql.get<{ repository: string | null }>(sql, projectId)!.repository
  }

  /** Follows a repository to its new place, in removed worktrees and their saves too. */
  repoint(from: string, to: string): void {
    for (const [table, column] of Object.entries({ workspaces: 'origin', saves: 'data' })) {
      const moved = `${column} = json_set(${column}, '$.repository', ?)`
      this.sql.run(`UPDATE ${table} SET ${moved} WHERE ${column} ->> 'repository' = ?`, to, from)
    }
  }

  originOf(id: string): Origin | null {
    const origin = this.sql.get<{ origin: string | null }>('SELECT origin FROM workspaces WHERE id = ?', id)?.origin
    return origin ? (JSON.parse(origin) as Origin) : null
  }

  setOrigin(id: string, origin: Origin): void {
    this.sql.run('UPDATE workspaces SET origin = ? WHERE id = ?', JSON.stringify(origin), id)
  }
}
