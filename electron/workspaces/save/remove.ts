import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { Save } from '../../db/saves.ts'
import { deleteGitBranch } from '../../git/delete-branch.ts'
import { findEntry } from '../../git/worktree-list.ts'
import { move } from '../../system/folders.ts'
import { newId } from '../../system/ids.ts'
import { aloneIn } from '../../system/locks.ts'
import type { Lease } from '../workspace.ts'
import { listTableRefs, readTableRefs } from './table-refs.ts'
import type { Trash } from './trash.ts'

/** Moves a saved worktree to the trash. After a crash it can be run again. */
export async function removeSaved(trash: Trash, { workspace }: Lease, save: Save): Promise<void> {
  const { directory } = workspace.record
  const { repository, ownBranch } = save
  const places = trash.placesOf(save)
  let cause = ''
  try {
    await workspace.stopTracking()
    // What has the folder's name once the worktree is in the trash is not the worktree.
    if (save.hadFiles && existsSync(directory) && !existsSync(places.files)) await moveToTrash(directory, places.files)
  } catch (error) {
    cause = messageOf(error)
    // Across disks the copy may be whole while the original is half deleted; then only the trash has the worktree.
    if (!existsSync(places.files))
      throw new Error(`${cause}. It is still there: close what uses it, or mend its permissions.`, { cause: error })
  }

  try {
    await aloneIn(repository, async () => {
      // This prunes one entry. `git worktree prune` would also drop the user's worktrees on unmounted disks.
      const entry = await findEntry(repository, directory)
      if (entry) await listTableRefs(entry, entry, await readTableRefs(entry))
      if (entry) await moveToTrash(entry, existsSync(places.git) ? `${places.git}-${newId()}` : places.git)
      if (ownBranch) await deleteGitBranch(repository, ownBranch.name, ownBranch.tip)
    })
  } finally {
    // With its files in the trash the worktree is removed, whatever git has to say about the rest.
    workspace.update({ status: 'removed', message: null })
    Object.assign(workspace.log, { setup: '', run: '' })
  }
  if (cause) throw new Error(`it is in the trash, but its folder must be deleted by hand. ${cause}`)
}

async function moveToTrash(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true })
  await move(from, to)
}
