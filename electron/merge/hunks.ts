import type { Hunk } from '../../shared/files.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'

/** Blobs; null is a missing file. */
export type BlobPair = readonly [before: string | null, after: string | null]

/** What `git diff` prints. Not by histogram, whose time grows with the square of the file. */
export async function diffBlobs(store: Store, pair: BlobPair, flags: string[], signal?: AbortSignal): Promise<string> {
  if (pair[0] === pair[1]) return ''
  const blobs = await Promise.all(pair.map(async (blob) => blob ?? store.writeBlob(Buffer.of())))
  return (await gitInStore(store.directory, ['diff', ...flags, ...blobs], { signal })).stdout
}

/**
 * The runs of changed lines, without context; none for a binary file. Lines count from 1, and a side with no lines
 * starts at the line before the gap, as in a unified diff.
 */
export async function hunksOf(
  store: Store,
  pair: BlobPair,
  signal?: AbortSignal,
  flags: string[] = [],
): Promise<Hunk[]> {
  return hunksIn(await diffBlobs(store, pair, ['--unified=0', ...flags], signal))
}

export function hunksIn(patch: string): Hunk[] {
  return Array.from(patch.matchAll(/\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g), (header, index) => ({
    index,
    beforeStart: Number(header[1]),
    beforeLines: Number(header[2] ?? 1),
    afterStart: Number(header[3]),
    afterLines: Number(header[4] ?? 1),
  }))
}
