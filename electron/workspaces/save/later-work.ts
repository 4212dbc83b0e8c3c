import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { listSubmodules } from '../../git/submodules.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { below, moveContents } from '../../system/folders.ts'
import { statsOf } from '../../system/stats.ts'
import type { Lease, Workspace } from '../workspace.ts'
import { listChanged, listPaths, setAside } from './set-aside.ts'

/** Tells what the user did in a worktree after a crash from what was there when the interrupted step began. */
export interface Since {
  readonly at: number
  /** The files as they were saved for that step. */
  readonly snapshot: SnapshotId | null
}

/** The uncommitted paths that were written since, or moved in, by the folder of the checkout or submodule that has them. */
export async function findLaterWork(workspace: Workspace, since: Since): Promise<Map<string, string[]>> {
  const { directory } = workspace.record
  const store = await workspace.store()
  const found = new Map<string, string[]>()
  if (!existsSync(join(directory, '.git'))) return found
  for (const folder of ['', ...(await listSubmodules(directory))]) {
    const checkout = join(directory, folder)
    const uncommitted = [await listChanged(checkout, 'diff'), await listPaths(checkout, ['ls-files', '--others', '-z'])]
    const later: string[] = []
    for (const path of new Set(uncommitted.flat())) {
      const bytes = Buffer.from(path.replace(/\/$/, ''), 'latin1')
      const stats = await statsOf(below(checkout, bytes))
      if (!stats || stats.ctimeMs <= since.at) continue
      const saved = since.snapshot && (await store.stateAt(since.snapshot, posix.join(folder, String(bytes))))
      if (stats.mtimeMs > since.at || (saved && saved.kind === 'absent')) later.push(path)
    }
    if (later.length > 0) found.set(folder, later)
  }
  return found
}

/** Finishes an interrupted step around what the user has written since, which waits in `aside`. Answers whether there was any. */
export async function sparingLaterWork(
  { workspace }: Lease,
  since: Since,
  aside: string,
  step: () => Promise<void>,
): Promise<boolean> {
  const { directory } = workspace.record
  // A second crash may have left some there. The folder's own are newer still.
  const fresh = `${aside}-next`
  for (const [folder, paths] of await findLaterWork(workspace, since))
    await setAside(join(directory, folder), paths, join(fresh, folder))
  if (existsSync(fresh)) await moveContents(fresh, aside)
  try {
    await step()
  } finally {
    if (existsSync(aside)) await moveContents(aside, directory)
  }
  return existsSync(aside)
}
