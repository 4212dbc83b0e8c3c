import { chunk } from 'es-toolkit'
import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { readAsCheckedOut } from '../git/cat-file.ts'
import { git } from '../git/run.ts'
import { readStatus, type Uncommitted } from '../git/status.ts'
import { type PathChange, type PathState, sameState } from '../snapshots/manifest.ts'
import { byPath } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { gitObject } from '../snapshots/store/objects.ts'
import type { Workspace } from '../workspaces/workspace.ts'

const gitLink = 0o120000
const gitSubmodule = 0o160000
/** This many files are in memory at once. */
const batchSize = 250

/** Stores the files as a checkout of HEAD would write them, so that line ends and LFS pointers do not show as changes. */
async function storeCommitted(
  store: Store,
  directory: string,
  files: readonly Uncommitted[],
): Promise<Map<string, string>> {
  const stored = new Map<string, string>()
  const plain = []
  for (const { path, headMode, headBlob: blob = '' } of files) {
    if (headMode === gitLink)
      stored.set(path, await store.writeBlob((await git(directory, ['cat-file', 'blob', blob])).bytes))
    else if (headMode !== 0) plain.push({ path, blob })
  }
  for (const batch of chunk(plain, batchSize)) {
    const objects = (await readAsCheckedOut(directory, batch)).map((bytes) => gitObject('blob', bytes))
    for (const [index, { id }] of objects.entries()) {
      store.pins.add(id)
      stored.set(batch[index]?.path ?? '', id)
    }
    await store.writeObjects(objects)
  }
  return stored
}

/** Git keeps only whether a file is executable, so any other bit of its mode counts as unchanged. */
function stateAtHead(gitMode: number, blob: string | undefined, now: PathState): PathState {
  if (blob === undefined) return { kind: 'absent' }
  if (gitMode === gitLink) return { kind: 'link', blob }
  const sameModeToGit = now.kind === 'file' && (now.mode & 0o100) === (gitMode & 0o100)
  return { kind: 'file', blob, mode: sameModeToGit ? now.mode : gitMode & 0o777 }
}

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
    if (after) covered.push({ ...file, after })
  }
  const blobs = await storeCommitted(store, directory, covered)
  return covered
    .map(({ path, headMode, after }) => ({ path, before: stateAtHead(headMode, blobs.get(path), after), after }))
    .filter(({ before, after }) => !sameState(before, after))
}
