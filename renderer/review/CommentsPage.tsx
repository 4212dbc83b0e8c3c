import { MessageSquare, Trash2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { confirm } from '../ui/confirm.tsx'
import { attempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Empty } from '../ui/states.tsx'
import { isWritten, placeOf, useComments } from './comments.ts'
import { dropDrafts, keepDraft } from './drafts.ts'

/** Everything that Send would send, also from other diffs and from versions of a file that are gone. */
export function CommentsPage({ branch }: { branch: Branch }): ReactNode {
  const comments = useComments(branch.id, () => true)
  if (comments.length === 0) return <Empty icon={MessageSquare} title="No unsent comments" />

  async function discard(): Promise<void> {
    const title = `Discard ${plural(comments.length, 'comment')}?`
    const agreed = await confirm({ title, text: 'This cannot be undone.', action: 'Discard', danger: true })
    if (agreed) dropDrafts(comments.map(({ id }) => id))
  }

  return (
    <div className="file-view">
      <div className="bar">
        <h3 className="grow truncate">Unsent comments for {branch.label}</h3>
        <Button small onClick={() => attempt(discard())}>
          Discard all
        </Button>
      </div>
      <ul className="comment-list">
        {comments.map((comment) => (
          <li key={comment.id}>
            <div className="row">
              <span className="grow truncate muted small" title={comment.path}>
                {placeOf(comment)}
              </span>
              <IconButton small icon={Trash2} label="Delete comment" onClick={() => dropDrafts([comment.id])} />
            </div>
            <code className="truncate">{comment.line.trim()}</code>
            <textarea
              className="input comment-text"
              aria-label={`Comment on ${placeOf(comment)}`}
              value={comment.text}
              onChange={(event) => keepDraft({ ...comment, text: event.target.value })}
              onBlur={() => isWritten(comment) || dropDrafts([comment.id])}
            />
          </li>
        ))}
      </ul>
    </div>
  )
}
