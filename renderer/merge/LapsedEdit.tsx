import type { ReactNode } from 'react'
import type { ConflictDraft, Progress } from '../../shared/review-drafts.ts'
import { dropDrafts } from '../review/drafts.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'

interface LapsedEditProps {
  draft: ConflictDraft
  /** Answers whether the edit took the place of the present one. */
  onUse: (progress: Progress) => Promise<boolean>
}

/** Offers a hand edit that no longer counts, because the file changed or an agent resolved it. */
export function LapsedEdit({ draft, onUse }: LapsedEditProps): ReactNode {
  const drop = (): void => dropDrafts([draft.id])
  const action = (
    <>
      <Button small variant="ghost" onClick={drop}>
        Discard it
      </Button>
      <Button small onClick={() => attempt(onUse(draft.progress).then((used) => used && drop()))}>
        Use my edit
      </Button>
    </>
  )
  return (
    <Notice tone="warning" action={action}>
      Your earlier edit is kept. It lacks what changed since.
    </Notice>
  )
}
