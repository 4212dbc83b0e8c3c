import { Image } from '../../../../shared/messages.ts'
import { imageTypeOf } from '../../../system/image-type.ts'
import type { Call } from './tool.ts'

/** 5 MB once it is encoded, which is the least that a provider takes. */
const largestImage = 3_750_000

/** Shows the bytes to the model and describes them. Null if they are no image. */
export function showImage(call: Call, bytes: Buffer, name: string): string | null {
  const mediaType = imageTypeOf(bytes)
  if (!mediaType) return null
  if (!Image.shape.mediaType.safeParse(mediaType).success)
    throw new Error(`${name} is an ${mediaType}, which models cannot see. Convert a copy to PNG or JPEG.`)
  if (bytes.length > largestImage)
    throw new Error(`${name} is over the ${largestImage / 1e6} MB that an image may have. Read a scaled-down copy.`)
  call.show({ mediaType, base64: bytes.toString('base64') })
  return `${name} is an ${mediaType} of ${bytes.length} bytes.`
}
