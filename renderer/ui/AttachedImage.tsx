import { memo, type ReactNode } from 'react'
import type { Image } from '../../shared/messages.ts'

/** Its address is megabytes long, and would otherwise be built and compared at every key and every streamed word. */
export const AttachedImage = memo(function AttachedImage({ image, index }: { image: Image; index: number }): ReactNode {
  return <img src={`data:${image.mediaType};base64,${image.base64}`} alt={`Attachment ${index + 1}`} />
})
