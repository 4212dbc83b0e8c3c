export const reviewDrafts = `
CREATE TABLE review_drafts (
  id TEXT PRIMARY KEY,
  data TEXT NOT NULL,
  project_id TEXT AS (data ->> 'projectId') STORED REFERENCES projects ON DELETE CASCADE,
  branch_id TEXT AS (data ->> 'branchId') STORED REFERENCES branches ON DELETE CASCADE
) STRICT;
`
