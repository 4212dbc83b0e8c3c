import type { PathState } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { asText, encode, type TextFile } from '../system/encoding.ts'

// Git takes UTF-16 for binary, so such a file is merged in UTF-8 and written back as it was.

export type Utf16 = Pick<TextFile, 'encoding' | 'bom'>

/** The kind of UTF-16 that these files share, if they do. One that is missing or empty fits any. */
export async function sharedUtf16(store: Store, states: readonly PathState[]): Promise<Utf16 | undefined> {
  let shared: Utf16 | undefined
  for (const state of states) {
    const bytes = 'blob' in state ? await store.readBlob(state.blob) : Buffer.of()
    if (bytes.length === 0) continue
    const file = (bytes[0] ?? 0) >= 0xfe ? asText(bytes) : null
    if (!file?.encoding.startsWith('UTF-16') || !file.text.isWellFormed()) return undefined
    if (shared && shared.encoding !== file.encoding) return undefined
    shared = { encoding: file.encoding, bom: file.bom }
  }
  return shared
}

export function toUtf8(bytes: Buffer): Buffer {
  const file = asText(bytes)
  return file?.encoding.startsWith('UTF-16') ? Buffer.from(file.text) : bytes
}

export function fromUtf8(bytes: Buffer, { encoding, bom }: Utf16): Buffer {
  return encode({ encoding, bom: Buffer.from(bom), text: '' }, bytes.toString(), '')
}
