export const unsent = `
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

INSERT INTO unsent_messages (id, data)
SELECT queued.value ->> 'id', json_set(queued.value, '$.branchId', branches.id, '$.images', json_array())
FROM branches, json_each(branches.data, '$.queue') AS queued ORDER BY queued.key;
`
