import type { Image } from '../../shared/messages.ts'
import { changeDraft, draftOf } from '../state/drafts.ts'

export const imageTypes = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

// An image goes with every later request of its conversation, so each is kept within what all providers take.
const largestBytes = 3_750_000
/** Anthropic's limit once a conversation holds over 20 images. */
const longestSide = 2000
const mostImages = 20
const largestFileBytes = 50_000_000

async function readImage(file: File): Promise<Image> {
  if (!imageTypes.includes(file.type)) {
    throw new Error(`Cannot attach ${file.name}: it is not a PNG, JPEG, GIF or WebP image. Mention other files with @.`)
  }
  if (file.size > largestFileBytes) {
    throw new Error(`Cannot attach ${file.name}: it is over ${largestFileBytes / 1e6} MB. Crop it or scale it down.`)
  }
  const picture = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`Cannot attach ${file.name}: the image is damaged. Save or export it again.`, { cause })
  })
  const scale = Math.min(1, longestSide / Math.max(picture.width, picture.height))
  const fitting = scale === 1 && file.size <= largestBytes ? file : await redrawn(picture, scale)
  picture.close()
  return { mediaType: fitting.type, base64: new Uint8Array(await fitting.arrayBuffer()).toBase64() }
}

/** As a PNG, which keeps a screenshot's text sharp, unless that is too large. */
async function redrawn(picture: ImageBitmap, scale: number): Promise<Blob> {
  const scaled = (side: number): number => Math.max(1, Math.round(side * scale))
  const canvas = new OffscreenCanvas(scaled(picture.width), scaled(picture.height))
  const pen = canvas.getContext('2d')!
  pen.imageSmoothingQuality = 'high'
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height)
  const exact = await canvas.convertToBlob({ type: 'image/png' })
  return exact.size <= largestBytes ? exact : canvas.convertToBlob({ type: 'image/jpeg', quality: 0.8 })
}

export async function attachImages(branchId: string, files: File[]): Promise<void> {
  const added = await Promise.all(files.map(readImage))
  const images = [...draftOf(branchId).images, ...added]
  if (images.length > mostImages) throw new Error(`A message holds at most ${mostImages} images. Attach fewer.`)
  changeDraft(branchId, { images })
}
