import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { once } from 'es-toolkit'
import { headOf } from '../../git/refs.ts'
import type { SubmodulePicker } from '../../git/submodules.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import { isAtOrUnder } from '../../snapshots/paths.ts'
import type { Workspace } from '../workspace.ts'

/** A branch has the submodules that were checked out in its files, each at the commit that those files belong with. */
export function submodulesAsIn(parent: Workspace, snapshot: SnapshotId): SubmodulePicker {
  const changesSince = once(async () => {
    const tracker = await parent.tracker()
    return tracker.store.diff(snapshot, await tracker.snapshot())
  })
  return async (path, recorded) => {
    if ((await (await parent.store()).stateAt(snapshot, `${path}/.git`))?.kind === 'absent') return null
    const folder = join(parent.record.directory, path)
    const head = existsSync(join(folder, '.git')) ? await headOf(folder) : null
    if (!head || head === recorded) return recorded
    // Earlier files would seem to undo the commits that the parent has made there since.
    return (await changesSince()).some((change) => isAtOrUnder(change.path, path)) ? recorded : head
  }
}
