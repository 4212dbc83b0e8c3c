import { PleachError } from '../../shared/errors.ts'
import { absent, type PathChange, type SnapshotId } from '../snapshots/manifest.ts'
import { ancestorsOf, onDisk, parentOf } from '../snapshots/paths.ts'
import { compare } from '../snapshots/store/compare.ts'
import type { Tracker } from '../snapshots/tracker.ts'
import { writeChanges } from '../snapshots/writer/write.ts'
import { deleteFolder } from '../system/folders.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import { borrowGit } from './borrow-git.ts'
import type { Supplies } from './supplies.ts'

/** Makes a check's worktree, new or used, hold these files and nothing that an earlier check left but its `copies` of dependencies. */
export async function refill(
  workspace: Workspace,
  supplies: Supplies,
  copies: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const { directory } = workspace.record
  await borrowGit(directory, supplies.repository, supplies.commit)
  const tracker = await workspace.tracker()
  await deleteUncaptured(tracker, supplies.files, ['.git', ...copies])
  signal.throwIfAborted()
  await write(tracker, await tracker.store.diff(await tracker.snapshot(), supplies.files))
  await write(tracker, asAdditions(supplies.brought))
}

/** Build output and caches above all, which the writer never touches. */
async function deleteUncaptured(tracker: Tracker, files: SnapshotId, spared: readonly string[]): Promise<void> {
  const { store, root } = tracker
  const hasPlace = async (path: string): Promise<boolean> =>
    (await store.stateAt(files, path))?.kind === 'absent' &&
    (parentOf(path) === '' || (await store.stateAt(files, parentOf(path)))?.kind === 'folder')
  await tracker.verify()
  for (const { path, before } of await compare(store, await tracker.snapshot(), files))
    if (before?.kind === 'uncaptured' && !(spared.includes(path) && (await hasPlace(path))))
      await deleteFolder(onDisk(root, path))
}

function asAdditions(changes: readonly PathChange[]): PathChange[] {
  const files = changes.filter(({ after }) => after.kind === 'file' || after.kind === 'link')
  const folders = [...new Set(files.flatMap(({ path }) => ancestorsOf(path)))]
  const made = folders.map((path) => ({ path, after: { kind: 'folder', mode: 0o755 } as const }))
  return [...made, ...files].map((change) => ({ ...change, before: absent }))
}

async function write({ store, root }: Tracker, changes: readonly PathChange[]): Promise<void> {
  const [skipped] = (await writeChanges(store, root, changes, { durable: false })).skipped
  if (!skipped) return
  throw new PleachError('WriteFailedError', `Cannot fill ${root}: something else is writing ${skipped.path}.`)
}
