import { renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Db } from '../db/database.ts'
import { isStandInHeld } from '../sandbox/home/stand-in.ts'
import { deleteFolder, folderBytes, namesIn } from '../system/folders.ts'
import type { Home } from '../system/home.ts'
import { newId } from '../system/ids.ts'
import { isMissing, unless } from '../system/error-codes.ts'

/**
 * Deletes the sandboxes' stand-in homes that no sandbox holds, but for those of open projects that were used after
 * `keptSince`. Answers with the bytes freed.
 */
export async function emptyStandIns(db: Db, home: Home, keptSince: number, signal: AbortSignal): Promise<number> {
  let freed = 0
  for (const name of await namesIn(home.sandboxHomes)) {
    signal.throwIfAborted()
    const folder = join(home.sandboxHomes, name)
    // Each start of a sandbox writes its settings there.
    const usedAt = unless(isMissing, () => statSync(folder).mtimeMs)
    const isWarm = db.projects.list().some(({ id }) => id === name) && Number(usedAt) > keptSince
    if (usedAt === undefined || isWarm || isStandInHeld(folder)) continue
    // Moved in the same tick, so that a sandbox which starts now gets a new one.
    const doomed = join(home.sandboxHomes, `deleting-${newId()}`)
    renameSync(folder, doomed)
    freed += await folderBytes(doomed)
    await deleteFolder(doomed)
  }
  return freed
}
