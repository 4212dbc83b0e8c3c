import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { readStatus } from '../git/status.ts'
import { committedState, gitSubmodule, storeCommitted } from '../merge/committed.ts'
import { type PathChange, sameState } from '../snapshots/manifest.ts'
import { byPath } from '../snapshots/paths.ts'
import type { Workspace } from './workspace.ts'

/** A workspace's files against its git HEAD, with both sides' bytes in the store. */
export async function uncommittedChanges(db: Db, workspace: Workspace): Promise<PathChange[]> {
  const { directory, projectId } = workspace.record
  if (db.projects.get(projectId).kind === 'folder') {
    throw new PleachError(
      'WorktreeNotGitError',
      `${directory} is not a git repository, so nothing in it is committed. Look at a turn's or a branch's changes instead.`,
    )
  }
  // Git lists a nested repository as one folder, with a closing slash.
  const listed = (await readStatus(directory))
    .filter(({ path, headMode }) => !path.endsWith('/') && headMode !== gitSubmodule)
    .toSorted(byPath)

  const tracker = await workspace.tracker()
  const { store } = tracker
  const now = await tracker.snapshot()
  const covered = []
  for (const file of listed) {
    const after = await store.stateAt(now, file.path)
    if (after) covered.push({ path: file.path, mode: file.headMode, blob: file.headBlob ?? '', after })
  }
  const blobs = await storeCommitted(store, directory, covered)
  return covered
    .map(({ path, mode, after }) => ({ path, before: committedState(mode, blobs.get(path), [after]), after }))
    .filter(({ before, after }) => !sameState(before, after))
}
