import type { FileDiff } from '../../shared/files.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import { pathFromBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { toFileDiffs } from './plan.ts'
import { writePlainTrees } from './plain-trees.ts'

/** The changes as they are shown, with the added files that git takes for deleted ones under another name. */
export async function withRenames(
  store: Store,
  changes: readonly PathChange[],
  signal?: AbortSignal,
): Promise<FileDiff[]> {
  const added = changes.filter(({ before, after }) => before.kind === 'absent' && 'blob' in after)
  const deleted = changes.filter(({ before, after }) => 'blob' in before && after.kind === 'absent')
  if (added.length === 0 || deleted.length === 0) return toFileDiffs(changes)
  const { bytes } = await store.gate.together(async () => {
    const trees = await writePlainTrees(store, [...added, ...deleted], ['before', 'after'])
    const args = ['diff-tree', '-r', '-z', '--find-renames', '--diff-filter=R', '--name-status', ...trees]
    return gitInStore(store.directory, args, { signal })
  })
  const pairs = pathFromBytes(bytes).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)
  const origins = new Map(pairs.map(([, from, to]) => [to, from]))
  return toFileDiffs(changes).map((file) =>
    origins.has(file.path) ? { ...file, renamedFrom: origins.get(file.path) } : file,
  )
}
