import { memo, useState, type ReactNode } from 'react'
import type { Image } from '../../shared/messages.ts'

/** What a tool showed the model: small, and on a click as wide as the chat. */
export const Screenshot = memo(function Screenshot({ image, title }: { image: Image; title: string }): ReactNode {
  const [large, setLarge] = useState(false)
  return (
    <button type="button" className="screenshot" aria-pressed={large} onClick={() => setLarge(!large)}>
      <img src={`data:${image.mediaType};base64,${image.base64}`} alt={`Screenshot of ${title}`} />
    </button>
  )
})
