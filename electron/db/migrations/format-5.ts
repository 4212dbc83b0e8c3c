// A record is one JSON document, typed beside its queries. Generated columns index what is searched.
export const format5 = `
CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  -- Git's common folder; null for a folder without git.
  repository TEXT UNIQUE,
  name TEXT NOT NULL,
  directory TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (kind IN ('git', 'folder', 'scratch')),
  trusted INTEGER NOT NULL DEFAULT 0,
  open INTEGER NOT NULL DEFAULT 1,
  settings TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE TABLE workspaces (
  id TEXT PRIMARY KEY,
  project_id TEXT NOT NULL REFERENCES projects (id),
  kind TEXT NOT NULL CHECK (kind IN ('local', 'sandbox')),
  name TEXT NOT NULL,
  directory TEXT NOT NULL,
  branch TEXT,
  status TEXT NOT NULL CHECK (status IN ('creating', 'ready', 'failed', 'removing', 'removed')),
  message TEXT,
  port INTEGER NOT NULL,
  setup TEXT NOT NULL DEFAULT 'none',
  run_command_active INTEGER NOT NULL DEFAULT 0,
  -- For a worktree that Pleach made: its branch, its repository and its own start command, as JSON.
  origin TEXT,
  -- The removal, reset or restoration under way, as JSON. Start-up finishes it.
  pending TEXT,
  -- The id of the save that was last brought back, so that an undo which is repeated after a crash does nothing.
  restored TEXT
) STRICT;
CREATE UNIQUE INDEX workspaces_by_directory ON workspaces (directory) WHERE status != 'removed';
CREATE INDEX workspaces_by_project ON workspaces (project_id);

-- Process ids are reused, so a group is only Pleach's if one of its members began between these two times.
CREATE TABLE process_groups (pid INTEGER PRIMARY KEY, started_at INTEGER NOT NULL, seen_at INTEGER NOT NULL) STRICT;

CREATE TABLE seen_files (
  conversation_id TEXT NOT NULL,
  path TEXT NOT NULL,
  digest TEXT NOT NULL,
  seen_at INTEGER NOT NULL,
  PRIMARY KEY (conversation_id, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  data TEXT NOT NULL,
  project_id TEXT AS (data ->> 'projectId') STORED REFERENCES projects
) STRICT;

CREATE TABLE branches (
  id TEXT PRIMARY KEY,
  data TEXT NOT NULL,
  session_id TEXT AS (data ->> 'sessionId') STORED REFERENCES sessions ON DELETE CASCADE,
  workspace_id TEXT AS (data ->> 'workspaceId') STORED
) STRICT;
CREATE INDEX branches_by_session ON branches (session_id);
CREATE INDEX branches_by_workspace ON branches (workspace_id);

CREATE TABLE drafts (branch_id TEXT PRIMARY KEY REFERENCES branches ON DELETE CASCADE, text TEXT NOT NULL) STRICT;

CREATE TABLE commits (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  data TEXT NOT NULL,
  session_id TEXT AS (data ->> 'sessionId') STORED REFERENCES sessions ON DELETE CASCADE,
  status TEXT AS (data ->> 'status') STORED
) STRICT;
CREATE INDEX commits_by_session ON commits (session_id);
CREATE INDEX running_commits ON commits (status) WHERE status = 'running';

CREATE TABLE parts (
  commit_id TEXT NOT NULL REFERENCES commits (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  data TEXT NOT NULL,
  PRIMARY KEY (commit_id, position)
) STRICT;

CREATE TABLE images (commit_id TEXT PRIMARY KEY REFERENCES commits (id) ON DELETE CASCADE, data TEXT NOT NULL) STRICT;

CREATE TABLE instructions (hash TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;

CREATE TABLE manifests (
  commit_id TEXT NOT NULL REFERENCES commits (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  data TEXT NOT NULL,
  PRIMARY KEY (commit_id, position)
) STRICT;

CREATE TABLE versions (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  snapshot TEXT NOT NULL,
  parents TEXT NOT NULL
) STRICT;
CREATE INDEX versions_by_session ON versions (session_id);

CREATE TABLE operations (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  data TEXT NOT NULL,
  project_id TEXT AS (data ->> 'projectId') STORED REFERENCES projects,
  workspace_id TEXT AS (data ->> 'workspaceId') STORED REFERENCES workspaces,
  commit_id TEXT AS (data ->> 'commitId') STORED REFERENCES commits (id) ON DELETE CASCADE
) STRICT;
CREATE INDEX operations_by_project ON operations (project_id);
CREATE INDEX operations_by_workspace ON operations (workspace_id);
CREATE INDEX operations_by_commit ON operations (commit_id);

CREATE INDEX unsettled_operations ON operations (id) WHERE data ->> 'unsettled';

CREATE TABLE journal (id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;

CREATE TABLE notices (
  id TEXT PRIMARY KEY REFERENCES branches ON DELETE CASCADE,
  data TEXT NOT NULL
) STRICT;

-- Trigrams need no word breaks, so they serve every script.
CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'trigram');
CREATE TRIGGER forget_searched_text AFTER DELETE ON commits BEGIN
  DELETE FROM search WHERE rowid = old.sequence;
END;

CREATE TABLE review_drafts (
  id TEXT PRIMARY KEY,
  data TEXT NOT NULL,
  project_id TEXT AS (data ->> 'projectId') STORED REFERENCES projects ON DELETE CASCADE,
  branch_id TEXT AS (data ->> 'branchId') STORED REFERENCES branches ON DELETE CASCADE
) STRICT;

-- Apart from the text, which is written again at every few keys.
CREATE TABLE draft_images (
  branch_id TEXT PRIMARY KEY REFERENCES branches ON DELETE CASCADE,
  data TEXT NOT NULL
) STRICT;

-- A message from when it is queued until its turn begins, or until it is back in the draft.
CREATE TABLE unsent_messages (
  id TEXT PRIMARY KEY,
  data TEXT NOT NULL,
  branch_id TEXT AS (data ->> 'branchId') STORED REFERENCES branches ON DELETE CASCADE
) STRICT;
`
