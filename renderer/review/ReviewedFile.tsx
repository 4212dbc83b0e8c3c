import { MessageSquare, Pencil, Undo2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { toast } from 'sonner'
import type { FileDiff, Hunk } from '../../shared/files.ts'
import type { LineComment } from '../../shared/review-drafts.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Badge } from '../ui/marks.tsx'
import { Failure } from '../ui/states.tsx'
import { goToWriter, type BlameAt } from './blame.ts'
import { CommentForm } from './CommentForm.tsx'
import { blankComment, isWritten, useComments } from './comments.ts'
import type { LinePlace } from './diff-rows.ts'
import { FileView } from './FileView.tsx'
import type { LineNote } from './TextDiff.tsx'
import { revertPart, useReverts, type Revertable } from './use-reverts.ts'

/** A minified file is one line, and all of it would go to the model. */
const longestQuoted = 400

function hunkNote({ afterStart, afterLines, beforeStart, beforeLines }: Hunk, control: ReactNode): LineNote {
  const content = <div className="hunk-note">{control}</div>
  return afterLines > 0
    ? { side: 'additions', lineNumber: afterStart + afterLines - 1, content }
    : { side: 'deletions', lineNumber: beforeStart + beforeLines - 1, content }
}

function commentNote(comment: LineComment, edit: () => void): LineNote {
  const content = (
    <div className="line-note comment">
      <MessageSquare />
      <p className="grow">{comment.text}</p>
      <IconButton small icon={Pencil} label="Edit comment" onClick={edit} />
    </div>
  )
  return { side: comment.side, lineNumber: comment.lineNumber, content }
}

interface ReviewedFileProps {
  projectId: string
  /** The branch whose agent gets the comments. Without one, there are none. */
  branchId: string | undefined
  at: BlameAt
  file: FileDiff
  revertable: Revertable | null
}

/** A file's diff with line comments, and with Revert for the file and each hunk. */
export function ReviewedFile({ projectId, branchId, at, file, revertable }: ReviewedFileProps): ReactNode {
  const { path } = file
  const blobOn = (side: LinePlace['side']): string => (side === 'additions' ? file.after : file.before)?.blob ?? ''
  const isShown = (comment: LineComment): boolean => comment.path === path && comment.blob === blobOn(comment.side)
  const [open, setOpen] = useState<LineComment>()
  const comments = useComments(branchId, (comment) => isShown(comment) && isWritten(comment) && comment.id !== open?.id)
  const reverts = useReverts(revertable, file)
  if (reverts.error !== undefined) return <Failure error={reverts.error} retry={reverts.reload} />

  function openForm({ side, lineNumber }: LinePlace, text: string): void {
    if (branchId === undefined) return void toast('Open a session in this folder to send comments to its agent.')
    const line = text.length > longestQuoted ? `${text.slice(0, longestQuoted).toWellFormed()}…` : text
    setOpen(blankComment({ branchId, path, blob: blobOn(side), side, lineNumber, line }))
  }

  const trace = (place: LinePlace): void => attempt(goToWriter({ projectId, file, at }, place))
  function revert(index?: number): void {
    if (revertable) attempt(revertPart(revertable, file, index))
  }

  const notes = comments.map((comment) => commentNote(comment, () => setOpen(comment)))
  if (open && isShown(open)) {
    const blank = { ...open, text: '' }
    const content = (
      <CommentForm key={open.id} blank={blank} onTrace={() => trace(open)} onClose={() => setOpen(undefined)} />
    )
    // The diff keys its notes by position, so the form comes first, where no other note can displace it.
    notes.unshift({ side: open.side, lineNumber: open.lineNumber, content })
  }
  const { hunks = [], isReverted } = reverts.value ?? {}
  for (const hunk of revertable && hunks.length > 1 ? hunks : []) {
    const control = hunk.isReverted ? (
      <Badge tone="warning">Hunk {hunk.index + 1} is reverted</Badge>
    ) : (
      <Button small variant="ghost" icon={Undo2} onClick={() => revert(hunk.index)}>
        Revert hunk {hunk.index + 1}
      </Button>
    )
    notes.push(hunkNote(hunk, control))
  }

  const actions = isReverted ? (
    <Badge tone="warning">File is reverted</Badge>
  ) : (
    revertable && (
      <Button small icon={Undo2} onClick={() => revert()}>
        Revert file
      </Button>
    )
  )
  return <FileView projectId={projectId} file={file} notes={notes} onComment={openForm} at={at} actions={actions} />
}
