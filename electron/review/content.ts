import type { FileContent } from '../../shared/files.ts'
import { asText, withMark } from '../system/encoding.ts'
import { imageTypeOf } from '../system/image-type.ts'

const largestText = 2 << 20
const largestImage = 10 << 20

export function contentOf(bytes: Buffer): FileContent {
  const size = bytes.length
  const image = imageTypeOf(bytes)
  if (size > (image ? largestImage : largestText)) return { type: 'huge', size }
  if (image) return { type: 'image', size, dataUrl: `data:${image};base64,${bytes.toString('base64')}` }
  const file = asText(bytes)
  return file ? { type: 'text', size, text: withMark(file) } : { type: 'binary', size }
}
