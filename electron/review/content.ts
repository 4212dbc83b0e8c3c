import type { FileContent } from '../../shared/files.ts'
import { asText, withMark } from '../system/encoding.ts'

const largestText = 2 << 20
const largestImage = 10 << 20

/** By the file's first bytes, in hexadecimal. */
const imageTypes = [
  [/^89504e470d0a1a0a/, 'image/png'],
  [/^ffd8ff/, 'image/jpeg'],
  [/^474946383[79]61/, 'image/gif'],
  [/^52494646.{8}57454250/, 'image/webp'],
  [/^.{8}6674797061766966/, 'image/avif'],
] as const

export function contentOf(bytes: Buffer): FileContent {
  const size = bytes.length
  const image = imageTypes.find(([start]) => start.test(bytes.toString('hex', 0, 12)))?.[1]
  if (size > (image ? largestImage : largestText)) return { type: 'huge', size }
  if (image) return { type: 'image', size, dataUrl: `data:${image};base64,${bytes.toString('base64')}` }
  const file = asText(bytes)
  return file ? { type: 'text', size, text: withMark(file) } : { type: 'binary', size }
}
