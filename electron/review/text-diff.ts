import { isUtf8 } from 'node:buffer'
import { decodeText } from '../merge/encodings.ts'
import type { Store } from '../snapshots/store.ts'
import { gitInStore } from '../snapshots/store/run.ts'

/** A blob with the same text in UTF-8, since git takes UTF-16 for binary. Null stands for no text. */
export async function inUtf8(store: Store, blob: string | null): Promise<string> {
  if (blob === null) return store.writeBlob(Buffer.of())
  const bytes = await store.readBlob(blob)
  const text = isUtf8(bytes) ? null : decodeText(bytes)
  return text === null ? blob : store.writeBlob(Buffer.from(text))
}

/** The hunks of a unified diff between two texts, matched as the hunks that a revert numbers are. */
export async function textDiff(store: Store, before: string | null, after: string | null): Promise<string> {
  const blobs = await Promise.all([before, after].map((blob) => inUtf8(store, blob)))
  const patch = (await gitInStore(store.directory, ['diff', '--histogram', ...blobs])).bytes.toString()
  const start = patch.indexOf('\n@@ ')
  return start === -1 ? '' : patch.slice(start + 1)
}
