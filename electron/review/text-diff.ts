import { isUtf8 } from 'node:buffer'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { asText, withMark } from '../system/encoding.ts'

/** A blob with the same text in UTF-8, since git takes UTF-16 for binary. Null stands for no text. */
export async function inUtf8(store: Store, blob: string | null): Promise<string> {
  if (blob === null) return store.writeBlob(Buffer.of())
  const bytes = await store.readBlob(blob)
  const file = isUtf8(bytes) ? null : asText(bytes)
  return file ? store.writeBlob(Buffer.from(withMark(file))) : blob
}

/** The hunks of a unified diff between two texts, matched as the hunks that a revert numbers are. */
export async function textDiff(
  store: Store,
  before: string | null,
  after: string | null,
  signal?: AbortSignal,
): Promise<string> {
  const blobs = await Promise.all([before, after].map((blob) => inUtf8(store, blob)))
  const patch = (await gitInStore(store.directory, ['diff', ...blobs], { signal })).stdout
  const start = patch.indexOf('\n@@ ')
  return start === -1 ? '' : patch.slice(start + 1)
}
