import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Image } from '../../shared/messages.ts'
import { AttachedImage } from '../ui/AttachedImage.tsx'
import { IconButton } from '../ui/Button.tsx'
import { changeDraft } from '../state/drafts.ts'

export function Attachments({ branchId, images }: { branchId: string; images: Image[] }): ReactNode {
  if (images.length === 0) return null
  return (
    <ul className="attachments" aria-label="Attachments">
      {images.map((image, index) => (
        <li key={index}>
          <AttachedImage image={image} index={index} />
          <IconButton
            small
            icon={X}
            label={`Remove attachment ${index + 1}`}
            onClick={() => changeDraft(branchId, { images: images.toSpliced(index, 1) })}
          />
        </li>
      ))}
    </ul>
  )
}
