import { useShallow } from 'zustand/react/shallow'
import type { LineComment } from '../../shared/review-drafts.ts'
import { useReviewDrafts } from './drafts.ts'

/** A line has one comment, so its place is its id. */
export function blankComment(place: Omit<LineComment, 'type' | 'id' | 'text'>): LineComment {
  const { branchId, path, blob, side, lineNumber } = place
  return { ...place, type: 'comment', id: JSON.stringify([branchId, path, blob, side, lineNumber]), text: '' }
}

export function isWritten({ text }: LineComment): boolean {
  return text.trim() !== ''
}

/** A branch's unsent comments, by file and line. */
export function useComments(branchId: string | undefined, keep: (comment: LineComment) => boolean): LineComment[] {
  return useReviewDrafts(
    useShallow((drafts) =>
      [...drafts.values()]
        .filter((draft) => draft.type === 'comment')
        .filter((comment) => comment.branchId === branchId && keep(comment))
        .sort((a, b) => a.path.localeCompare(b.path) || a.lineNumber - b.lineNumber),
    ),
  )
}

export function placeOf({ path, lineNumber, side }: LineComment): string {
  return `${path}:${lineNumber}${side === 'deletions' ? ' (before the change)' : ''}`
}

/** All comments as one message. Each quotes its line, since numbers shift as the agent edits. */
export function asMessage(comments: readonly LineComment[]): string {
  const items = comments.map((comment) => `${placeOf(comment)}\n> ${comment.line}\n${comment.text.trim()}`)
  return ['Please address these review comments.', ...items].join('\n\n')
}
