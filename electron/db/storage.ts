import { commits, type CommitRecord } from './commits.ts'
import type { Db } from './database.ts'
import { savesOf } from './saves.ts'

const ofProject = 'session_id IN (SELECT id FROM sessions WHERE project_id = ?)'

/** Closed ones too, and those whose last session has been deleted. */
export function allProjects(db: Db): { projectId: string; name: string; hasSnapshots: number }[] {
  return db.all(`SELECT id AS projectId, name,
    EXISTS (SELECT 1 FROM sessions JOIN versions ON session_id = sessions.id WHERE project_id = projects.id) AS hasSnapshots
    FROM projects ORDER BY rowid`)
}

/** The snapshots of the saved worktrees, and of the commits that have not expired. */
export function neededSnapshots(db: Db, projectId: string): string[] {
  const query = `WITH kept AS (SELECT id FROM commits WHERE ${ofProject} AND NOT data ->> 'expired')
    SELECT snapshot FROM versions WHERE id IN kept
    UNION SELECT value FROM manifests, json_each(json_extract(data, '$.before', '$.after'))
      WHERE commit_id IN kept AND value NOT NULL`
  const saved = savesOf(db, projectId).flatMap(({ snapshot, spent }) => (snapshot && !spent ? snapshot : []))
  return [...db.all<{ snapshot: string }>(query, projectId).map(({ snapshot }) => snapshot), ...saved]
}

export function expiredCommitIds(db: Db, projectId: string): string[] {
  const query = `SELECT id FROM commits WHERE ${ofProject} AND data ->> 'expired'`
  return db.all<{ id: string }>(query, projectId).map(({ id }) => id)
}

/** Oldest first. Never a session's start, the files that a branch stands on, or a fork, where a merge finds its base. */
export function expirableCommits(db: Db, projectId: string): CommitRecord[] {
  const clause = `${ofProject} AND status != 'running' AND data ->> 'kind' != 'root' AND NOT data ->> 'expired'
    AND id NOT IN (SELECT value FROM branches, json_each(json_array(data ->> 'headId', data ->> 'versionId', data ->> 'startVersionId')) WHERE value NOT NULL)
    AND id NOT IN (SELECT value FROM versions, json_each(parents) GROUP BY value HAVING count(*) > 1)`
  return commits.where(db, `${clause} ORDER BY sequence`, projectId)
}

/** The operations without a commit, such as a worktree's removal, that were made before `time`. */
export function expirableOperationIds(db: Db, projectId: string, time: number): string[] {
  const query = `SELECT id FROM operations
    WHERE project_id = ? AND commit_id IS NULL AND NOT data ->> 'expired' AND data ->> 'createdAt' < ?`
  return db.all<{ id: string }>(query, projectId, time).map(({ id }) => id)
}

export function databaseFaults(db: Db): string[] {
  const faults = db
    .all<{ integrity_check: string }>('PRAGMA integrity_check(5)')
    .map((row) => row.integrity_check)
    .filter((line) => line !== 'ok')
  const orphans = db.all('PRAGMA foreign_key_check').length
  return orphans > 0 ? [...faults, `${orphans} rows refer to rows that are missing`] : faults
}
