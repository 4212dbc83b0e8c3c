import type { CommitRecord } from './commits.ts'
import { ofProject, Queries } from './table.ts'

/** One write of one file, by a tool call or an operation. A null blob is no file. */
export interface FileWrite extends Pick<CommitRecord, 'kind' | 'branchId' | 'workspaceId' | 'createdAt'> {
  /** Rises with each call or operation, whose writes share it. A commit's sequence does not, since turns overlap. */
  readonly order: number
  readonly path: string
  readonly before: string | null
  readonly after: string | null
  readonly commitId: string
  readonly sequence: number
  /** Its place in the commit's manifest. */
  readonly entry: number
}

/** The manifests by path, which a trigger keeps. Commits whose backups have expired are left out. */
export class FileWrites extends Queries {
  /** Oldest first. */
  of(projectId: string, path: string): FileWrite[] {
    const query = `SELECT
        (SELECT min(id) FROM file_writes WHERE commit_id = own.commit_id AND entry = own.entry) AS "order",
        before, after, commit_id AS commitId, entry, sequence,
        data ->> 'kind' AS kind, data ->> 'branchId' AS branchId, data ->> 'workspaceId' AS workspaceId,
        data ->> 'createdAt' AS createdAt
      FROM file_writes AS own CROSS JOIN commits ON commits.id = commit_id
      WHERE path = ? AND ${ofProject} AND NOT data ->> 'expired' ORDER BY 1`
    const rows = this.sql.all<Omit<FileWrite, 'path'>>(query, JSON.stringify(path), projectId)
    return rows.map((row) => ({ ...row, path }))
  }

  /** The files as each commit in a workspace left them: the first after `sequence`, or the last up to it. */
  versionNear(
    workspaceId: string | null,
    sequence: number,
    which: 'next' | 'last',
  ): { commitId: string; sequence: number; snapshot: string } | undefined {
    const [test, direction] = which === 'next' ? ['>', 'ASC'] : ['<=', 'DESC']
    const query = `SELECT id AS commitId, sequence, snapshot FROM commits CROSS JOIN versions USING (id)
      WHERE data ->> 'workspaceId' = ? AND sequence ${test} ? AND NOT data ->> 'expired'
      ORDER BY sequence ${direction} LIMIT 1`
    return this.sql.get(query, workspaceId, sequence)
  }
}
