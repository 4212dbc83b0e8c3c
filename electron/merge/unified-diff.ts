import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { writePlainTrees } from './plain-trees.ts'

/** The changes as git prints them. Git shows no folders, and of a mode only whether it is executable. */
export function unifiedDiff(store: Store, changes: readonly PathChange[], signal?: AbortSignal): Promise<string> {
  return store.gate.together(async () => {
    const trees = await writePlainTrees(store, changes, ['before', 'after'])
    const args = ['-c', 'core.quotePath=false', 'diff-tree', '--patch', '--find-renames', ...trees]
    return (await gitInStore(store.directory, args, { signal })).stdout
  })
}
