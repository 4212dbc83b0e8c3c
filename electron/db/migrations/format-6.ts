import type Sqlite from 'better-sqlite3'

// A migration outlives the types of its day, so it declares the little that it reads.
type Texts<Name extends string> = Readonly<Record<Name, string>>
type Save = Texts<'id' | 'kind' | 'workspaceId' | 'trash'>
type Branch = Texts<'id' | 'kind'> & Partial<Texts<'headId' | 'workspaceId' | 'parentBranchId'>>
interface Operation extends Texts<'id' | 'projectId' | 'workspaceId' | 'title'> {
  readonly commitId: string | null
  readonly undone: boolean
  readonly unsettled: boolean
  readonly saved: Save[]
  readonly displaced?: Save
}
interface Commit extends Texts<'id' | 'branchId' | 'title'>, Partial<Texts<'only' | 'targetId'>> {
  readonly parentIds: string[]
  readonly merged: { branchId: string }[]
  readonly flips: { id: string; after: { reverted: boolean; latestFlipId: string | null } }[]
}
type Entry = Texts<'id' | 'projectId'> & { commit: Commit; operation: Operation | null; undoesId: string | null }
type Pending = Texts<'step' | 'projectId'> & { saved: Save; present?: Save; target?: string }

const tables = `
CREATE TABLE saves (id TEXT PRIMARY KEY, data TEXT NOT NULL, workspace_id TEXT AS (data ->> 'workspaceId') STORED) STRICT;
CREATE INDEX saves_by_workspace ON saves (workspace_id);
CREATE TABLE git_changes (commit_id TEXT PRIMARY KEY REFERENCES commits (id) ON DELETE CASCADE, data TEXT NOT NULL) STRICT;
CREATE TABLE git_states (workspace_id TEXT PRIMARY KEY REFERENCES workspaces, data TEXT NOT NULL) STRICT;
CREATE TABLE checks (
  id TEXT PRIMARY KEY,
  project_id TEXT AS (data ->> 'projectId') STORED,
  status TEXT AS (data ->> 'status') STORED,
  ended_at INTEGER AS (data ->> 'endedAt') STORED,
  data TEXT NOT NULL
) STRICT;
CREATE INDEX checks_by_project ON checks (project_id, id, status);
-- Format 5 did not record which texts were trusted, so its projects ask once more.
CREATE TABLE trusted_texts (
  project_id TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE, name TEXT NOT NULL, text TEXT NOT NULL,
  UNIQUE (project_id, name, text)) STRICT;
CREATE TABLE dependency_copies (id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;
CREATE TABLE lock_notes (id TEXT PRIMARY KEY REFERENCES workspaces, data TEXT NOT NULL) STRICT;
CREATE TABLE agent_sessions (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO agent_sessions SELECT data ->> '$.acp.sessionId' FROM branches WHERE data ->> 'acp' NOT NULL;
ALTER TABLE projects ADD COLUMN agents_wrote INTEGER NOT NULL DEFAULT 0;
-- Git's HEAD when the files were so; null without git.
ALTER TABLE versions ADD COLUMN head TEXT;
ALTER TABLE workspaces RENAME COLUMN kind TO old_kind;
ALTER TABLE workspaces ADD COLUMN kind TEXT NOT NULL DEFAULT 'local' CHECK (kind IN ('local', 'worktree'));
UPDATE workspaces SET kind = 'worktree' WHERE old_kind = 'sandbox';
ALTER TABLE workspaces DROP COLUMN old_kind;
DROP INDEX unsettled_operations;
UPDATE branches SET data = json_set(data, '$.news', json_array());
`

// A path is kept as JSON, which can hold a name that is not UTF-8.
const indexWrites = (manifest: string, joined: string, rest: string): string => `
INSERT INTO file_writes (path, commit_id, entry, before, after)
SELECT value -> 'path', ${manifest}.commit_id, ${manifest}.position,
  iif(value ->> '$.before.kind' = 'file', value ->> '$.before.blob', NULL) AS old_blob,
  iif(value ->> '$.after.kind' = 'file', value ->> '$.after.blob', NULL) AS new_blob
FROM ${joined} json_each(${manifest}.data, '$.changes')
WHERE old_blob IS NOT new_blob ${rest};`

const fileWrites = `
CREATE TABLE file_writes (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL,
  commit_id TEXT NOT NULL REFERENCES commits (id) ON DELETE CASCADE,
  entry INTEGER NOT NULL,
  before TEXT,
  after TEXT
) STRICT;
CREATE INDEX file_writes_by_path ON file_writes (path);
CREATE INDEX file_writes_by_commit ON file_writes (commit_id, entry);
${indexWrites('manifests', 'commits JOIN manifests ON commit_id = commits.id,', "AND manifests.data ->> 'carriedFor' IS NULL ORDER BY sequence, position")}
CREATE TRIGGER index_file_writes AFTER INSERT ON manifests WHEN new.data ->> 'carriedFor' IS NULL BEGIN
  DELETE FROM file_writes WHERE commit_id = new.commit_id AND entry = new.position;
  ${indexWrites('new', '', '')}
END;
CREATE INDEX commits_by_workspace ON commits (data ->> 'workspaceId');
CREATE INDEX confined_commits ON commits (session_id, id, data ->> 'workspaceId', data ->> 'createdAt')
  WHERE data ->> 'agent' != 'command' AND data ->> 'allowedAll' IS NOT 1
  AND (status = 'running' OR json_array_length(data, '$.files') + json_array_length(data, '$.uncovered') > 0);
CREATE INDEX marking_commits ON commits (session_id) WHERE data -> 'marks' != '{}';
`

/** Marks become a branch's own, and the work on worktrees joins the one journal as effects. */
export function toFormat6(db: Sqlite.Database): void {
  db.exec(tables)
  db.exec(fileWrites)
  function read<Row>(sql: string, ...values: unknown[]): Row[] {
    const rows = db.prepare<unknown[], string>(sql).pluck()
    return rows.all(...values).map((data) => JSON.parse(data) as Row)
  }
  function write(table: string, row: { id: string } & Record<string, unknown>): void {
    const sql = `INSERT INTO ${table} (id, data) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data`
    db.prepare(sql).run(row.id, JSON.stringify(row))
  }
  const branchOf = (id: string): Branch | undefined => read<Branch>('SELECT data FROM branches WHERE id = ?', id)[0]
  const commitOf = (id: string | null): Commit | undefined =>
    read<Commit>('SELECT data FROM commits WHERE id = ?', id)[0]
  const journal = (id: string, projectId: string, title: string, effects: object[], log: object | null): void =>
    write('journal', { id, projectId, title, effects, next: 0, log, logged: false })
  const keep = (save: Save, spent: boolean): unknown =>
    write('saves', { ...save, spent, createdAt: Number.parseInt(save.trash) })

  /** A rewind moves commits to a branch of their own, but their operations stay with the branch that they changed. */
  function changedBranch(branchId: string, workspaceId: string): string {
    const branch = branchOf(branchId)
    const wasSetAside = branch?.kind === 'rewound' && branch.workspaceId !== workspaceId
    return wasSetAside && branch.parentBranchId ? changedBranch(branch.parentBranchId, workspaceId) : branchId
  }

  function discarding(workspaceId: string, from: string, to: string): object[] {
    const discarded = "SELECT data FROM branches WHERE workspace_id = ? AND data ->> 'status' = 'discarded'"
    return read<Branch>(discarded, workspaceId).map(({ id }) => ({ type: 'standing', branchId: id, from, to }))
  }

  function effectsOf({ kind, id, workspaceId }: Save, undone: boolean): object[] {
    const worktree = { type: 'worktree', workspaceId }
    if (kind === 'reset') return [{ ...worktree, to: { saveId: id }, saveId: id }]
    if (undone) return [{ ...worktree, to: 'present' }]
    return [...discarding(workspaceId, 'open', 'discarded'), { ...worktree, to: 'removed', saveId: id }]
  }

  function settling(merge: Commit, undone: boolean): object[] {
    const merged = { mergedInto: merge.branchId }
    return merge.merged.flatMap(({ branchId }) => {
      const { kind, headId, workspaceId } = branchOf(branchId) ?? {}
      if (kind !== 'sub-agent' || merge.only === 'context' || !merge.parentIds.includes(headId ?? '')) return []
      const worktree = undone ? { to: 'present' } : { to: 'removed', ofMerged: branchId }
      const standing = { type: 'standing', branchId, from: undone ? merged : 'open', to: undone ? 'open' : merged }
      return workspaceId ? [standing, { type: 'worktree', workspaceId, ...worktree }] : [standing]
    })
  }

  function upgradeOperation({ saved, displaced, undone, ...operation }: Operation, commit?: Commit): { id: string } {
    for (const save of saved) keep(save, undone && save.kind === 'remove' && !commit)
    if (displaced) keep(displaced, false)
    const [first] = saved
    const unfinished = displaced &&
      first && [{ type: 'worktree', workspaceId: first.workspaceId, to: { saveId: first.id }, saveId: displaced.id }]
    const branchId = commit ? changedBranch(commit.branchId, operation.workspaceId) : null
    const effects = saved.flatMap((save) => effectsOf(save, undone && !commit))
    const upgraded = { branchId, effects, unfinished, unsettled: undefined, undoneWithoutCommit: undone && !commit }
    return { ...operation, ...upgraded }
  }

  for (const { id, projectId, commit, operation, undoesId, ...rest } of read<Entry>('SELECT data FROM journal')) {
    const log = operation
      ? { type: 'add', operation: upgradeOperation(operation, commit) }
      : { type: undoesId ? 'undo' : 'redo', operationId: commit.targetId }
    journal(id, projectId, commit.title, [{ ...rest, type: 'commit', commit: upgradeCommit(commit), carried: [] }], log)
  }

  const operations = read<Operation>('SELECT data FROM operations ORDER BY sequence')
  for (const operation of operations) write('operations', upgradeOperation(operation, commitOf(operation.commitId)))

  const pending = "SELECT json_set(pending, '$.projectId', project_id) FROM workspaces WHERE pending NOT NULL"
  for (const { step, saved, present, target, projectId } of read<Pending>(pending)) {
    for (const save of present ? [saved, present] : [saved]) keep(save, false)
    const isRestoring = step !== 'remove' && step !== 'reset'
    const moved = operations.find((it) => isRestoring && !it.commitId && it.saved.some(({ id }) => id === saved.id))
    const restored = saved.kind === 'remove' ? 'present' : { saveId: saved.id }
    const to = isRestoring ? restored : step === 'remove' ? 'removed' : { commit: target }
    const saveId = isRestoring ? (moved?.displaced ?? present)?.id : saved.id
    const at = Number.parseInt((present ?? moved?.displaced ?? saved).trash)
    const begun = { step: step === 'refill' ? step : 'begin', at }
    const reopened = to === 'present' && moved ? discarding(saved.workspaceId, 'discarded', 'open') : []
    const effects = [{ type: 'worktree', workspaceId: saved.workspaceId, to, saveId, begun }, ...reopened]
    const log = moved ? { type: moved.undone ? 'redo' : 'undo', operationId: moved.id } : null
    journal(saved.id, projectId, 'Work on a worktree', effects, log)
  }

  for (const { id, projectId, title, undone, unsettled } of operations) {
    const merge = unsettled && commitOf(id)
    if (merge) journal(`${id}-settling`, projectId, title, settling(merge, undone), null)
  }

  // Only a removed worktree's latest save can still bring it back.
  db.exec(`
    UPDATE saves SET data = json_set(data, '$.spent', json('true'))
    WHERE data ->> 'kind' = 'remove' AND workspace_id IN (SELECT id FROM workspaces WHERE status = 'ready' AND pending IS NULL);
    ALTER TABLE workspaces DROP COLUMN pending;
    ALTER TABLE workspaces DROP COLUMN restored;`)
  for (const commit of read<Commit>('SELECT data FROM commits')) write('commits', upgradeCommit(commit))
}

function upgradeCommit({ flips, ...commit }: Commit): { id: string } {
  const marks = flips.map(({ id, after }) => [id, { reverted: after.reverted, byId: after.latestFlipId }] as const)
  const upgraded = { marks: Object.fromEntries(marks), news: [], git: [], reverted: undefined, latestFlipId: undefined }
  return { ...commit, ...upgraded }
}
