import type { Image } from '../../shared/messages.ts'
import { changeDraft, draftOf } from '../state/drafts.ts'

export const imageTypes = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

/** An image goes with every later request of its conversation, so one that a provider refuses would block them all. */
const largestBytes = 3_750_000
const mostImages = 20

async function readImage(file: File): Promise<Image> {
  if (!imageTypes.includes(file.type)) {
    throw new Error(`Cannot attach ${file.name}: it is not a PNG, JPEG, GIF or WebP image. Mention other files with @.`)
  }
  if (file.size > largestBytes) {
    throw new Error(`Cannot attach ${file.name}: it is over ${largestBytes / 1e6} MB. Crop it or scale it down.`)
  }
  const picture = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`Cannot attach ${file.name}: the image is damaged. Save or export it again.`, { cause })
  })
  picture.close()
  return { mediaType: file.type, base64: new Uint8Array(await file.arrayBuffer()).toBase64() }
}

export async function attachImages(branchId: string, files: File[]): Promise<void> {
  const added = await Promise.all(files.map(readImage))
  const images = [...draftOf(branchId).images, ...added]
  if (images.length > mostImages) throw new Error(`A message holds at most ${mostImages} images. Attach fewer.`)
  changeDraft(branchId, { images })
}
