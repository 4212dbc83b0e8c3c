import { isUtf8 } from 'node:buffer'

type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1'

/** Null for what git, too, calls binary: a zero byte near the start. */
function encodingOf(bytes: Buffer): Encoding | null {
  const mark = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : ''
  if (mark === 'fffe') return 'utf16le'
  if (mark === 'feff') return 'utf16be'
  if (bytes.subarray(0, 8000).includes(0)) return null
  return isUtf8(bytes) ? 'utf8' : 'latin1'
}

/** The text, with its byte order mark if it has one; null for a binary file. */
export function decodeText(bytes: Buffer): string | null {
  const encoding = encodingOf(bytes)
  if (encoding === 'utf16be') return Buffer.from(bytes).swap16().toString('utf16le')
  return encoding && bytes.toString(encoding)
}

/** Encodes an edited copy of `original` as that was encoded, or as UTF-8 where that cannot hold the text. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = encodingOf(original) ?? 'utf8'
  if (encoding === 'utf16be') return Buffer.from(text, 'utf16le').swap16()
  const bytes = Buffer.from(text, encoding)
  return bytes.toString(encoding) === text ? bytes : Buffer.from(text)
}
