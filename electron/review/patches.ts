import { isUtf8 } from 'node:buffer'
import { type BlobPair, diffBlobs } from '../merge/hunks.ts'
import { writePlainTrees } from '../merge/plain-trees.ts'
import type { PathChange } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { asText, withMark } from '../system/encoding.ts'

/** Blobs with the same texts in UTF-8, since git takes UTF-16 for binary. */
export async function inUtf8(store: Store, [before, after]: BlobPair): Promise<BlobPair> {
  async function convert(blob: string): Promise<string> {
    const bytes = await store.readBlob(blob)
    const file = isUtf8(bytes) ? null : asText(bytes)
    return file ? store.writeBlob(Buffer.from(withMark(file))) : blob
  }
  return Promise.all([before && convert(before), after && convert(after)])
}

/** The hunks of a unified diff between two texts, matched as the hunks that a revert numbers are. */
export async function textDiff(store: Store, pair: BlobPair, signal?: AbortSignal): Promise<string> {
  const patch = await diffBlobs(store, await inUtf8(store, pair), [], signal)
  const start = patch.indexOf('\n@@ ')
  return start === -1 ? '' : patch.slice(start + 1)
}

/** The changes as git prints them. Git shows no folders, and of a mode only whether it is executable. */
export function unifiedDiff(store: Store, changes: readonly PathChange[], signal?: AbortSignal): Promise<string> {
  return store.gate.together(async () => {
    const trees = await writePlainTrees(store, changes, ['before', 'after'])
    const args = ['-c', 'core.quotePath=false', 'diff-tree', '--patch', '--find-renames', ...trees]
    return (await gitInStore(store.directory, args, { signal })).stdout
  })
}
