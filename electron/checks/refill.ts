import { PleachError } from '../../shared/errors.ts'
import { absent, type PathChange, type SnapshotId } from '../snapshots/manifest.ts'
import { ancestorsOf, onDisk } from '../snapshots/paths.ts'
import { compare } from '../snapshots/store/compare.ts'
import type { Tracker } from '../snapshots/tracker.ts'
import { writeChanges } from '../snapshots/writer/write.ts'
import { deleteFolder } from '../system/folders.ts'
import { copyIncluded } from '../workspaces/create/include.ts'
import type { Workspace } from '../workspaces/workspace.ts'
import { borrowGit } from './borrow-git.ts'
import type { Supplies } from './supplies.ts'

/** Makes a check's worktree, new or used, hold these files and nothing that an earlier check left. */
export async function refill(workspace: Workspace, supplies: Supplies, signal: AbortSignal): Promise<void> {
  const { directory } = workspace.record
  await borrowGit(directory, supplies.repository, supplies.commit)
  const tracker = await workspace.tracker()
  await deleteUncaptured(tracker, supplies.files)
  signal.throwIfAborted()
  await write(tracker, await tracker.store.diff(await tracker.snapshot(), supplies.files))
  await write(tracker, asAdditions(supplies.brought))
  await copyIncluded(supplies.included, directory, signal)
}

/** Build output and caches above all, which the writer never touches. */
async function deleteUncaptured(tracker: Tracker, files: SnapshotId): Promise<void> {
  await tracker.verify()
  for (const { path, before } of await compare(tracker.store, await tracker.snapshot(), files))
    if (before?.kind === 'uncaptured' && path !== '.git') await deleteFolder(onDisk(tracker.root, path))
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
