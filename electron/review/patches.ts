import { isUtf8 } from 'node:buffer'
import type { Hunk } from '../../shared/files.ts'
import { type BlobPair, diffBlobs, hunksIn } from '../merge/hunks.ts'
import { writePlainTrees } from '../merge/plain-trees.ts'
import { absent, type PathState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { asText, withMark } from '../system/encoding.ts'

/** Blobs with the same texts in UTF-8, since git takes UTF-16 for binary. */
async function inUtf8(store: Store, [before, after]: BlobPair): Promise<BlobPair> {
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

/** The hunks of many pairs, from one run of git. A line whose ending alone changed counts as the same. */
export function hunksOfAll(
  store: Store,
  pairs: readonly BlobPair[],
  isUtf16: boolean,
  signal?: AbortSignal,
): Promise<Hunk[][]> {
  const asFile = (blob: string | null): PathState => (blob ? { kind: 'file', blob, mode: 0o644 } : absent)
  return store.gate.together(async () => {
    const texts = isUtf16 ? await Promise.all(pairs.map((pair) => inUtf8(store, pair))) : pairs
    const files = texts.map(([old, now], index) => ({ path: String(index), before: asFile(old), after: asFile(now) }))
    const trees = await writePlainTrees(store, files, ['before', 'after'])
    const args = ['diff-tree', '--unified=0', '--text', '--ignore-cr-at-eol', ...trees]
    const { stdout } = await gitInStore(store.directory, args, { signal })
    const patches = new Map(`\n${stdout}`.split('\ndiff --git a/').map((patch) => [Number.parseInt(patch), patch]))
    return pairs.map((_, index) => hunksIn(patches.get(index) ?? ''))
  })
}
