import { History } from 'lucide-react'
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react'
import type { LineComment } from '../../shared/review-drafts.ts'
import { Button } from '../ui/Button.tsx'
import { isWritten } from './comments.ts'
import { dropDrafts, keepDraft, useReviewDrafts } from './drafts.ts'

interface CommentFormProps {
  blank: LineComment
  onTrace: () => void
  onClose: () => void
}

/** Edits a line's comment. It is kept as it is typed, so only Delete takes it away. */
export function CommentForm({ blank, onTrace, onClose }: CommentFormProps): ReactNode {
  const stored = useReviewDrafts((drafts) => drafts.get(blank.id))
  const comment = stored?.type === 'comment' ? stored : blank
  const field = useRef<HTMLTextAreaElement>(null)

  function close(keep: boolean): void {
    if (!keep || !isWritten(comment)) dropDrafts([comment.id])
    field.current?.closest<HTMLElement>('.diff-lines')?.focus({ preventScroll: true })
    onClose()
  }

  const closeOnEscape = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 'Escape' || event.isComposing) return
    event.preventDefault()
    close(true)
  })
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => closeOnEscape(event)
    // Escape closes the form, not the whole review, whose dialog hears keys before anything inside it does.
    window.addEventListener('keydown', listener, true)
    return () => window.removeEventListener('keydown', listener, true)
  }, [])

  useEffect(() => {
    // The diff gives the form its slot some frames after React mounts it, and until then it cannot take the focus.
    const slotted = new ResizeObserver(() => {
      if (!field.current?.checkVisibility()) return
      slotted.disconnect()
      field.current.focus()
      field.current.selectionStart = field.current.value.length
      field.current.parentElement?.scrollIntoView({ block: 'nearest' })
    })
    if (field.current) slotted.observe(field.current)
    return () => slotted.disconnect()
  }, [])

  return (
    <div className="line-note stack">
      <textarea
        ref={field}
        className="input comment-text"
        aria-label="Comment"
        placeholder="Tell the agent what to change here"
        value={comment.text}
        onChange={(event) => keepDraft({ ...comment, text: event.target.value })}
        onKeyDown={({ key, metaKey, ctrlKey }) => key === 'Enter' && (metaKey || ctrlKey) && close(true)}
      />
      <div className="row wrap">
        <Button small variant="ghost" icon={History} onClick={onTrace}>
          Go to the turn that wrote this
        </Button>
        <span className="grow" />
        {isWritten(comment) && (
          <Button small variant="ghost" onClick={() => close(false)}>
            Delete
          </Button>
        )}
        <Button small onClick={() => close(true)}>
          Done
        </Button>
      </div>
    </div>
  )
}
