import { useShallow } from 'zustand/react/shallow'
import { lineAcross } from '../../shared/hunk-lines.ts'
import type { LineComment } from '../../shared/review-drafts.ts'
import { api } from '../host/api.ts'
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

/** Later turns, reverts and hand edits move a line, and the agent will look for it in the file as it is now. */
async function presentPlaceOf(comment: LineComment): Promise<string> {
  const { branchId, path, blob, lineNumber, side } = comment
  const since = await api.review.changesSince({ branchId, path, blob })
  // Git has no hunks for a change to UTF-16 text.
  const line = (since.blob === blob || since.hunks.length > 0) && lineAcross(since.hunks, 'before', lineNumber)
  if (line) return `${path}:${line}`
  return side === 'deletions' ? placeOf(comment) : `${placeOf(comment)} (in an earlier version)`
}

/** All comments as one message. Each quotes its line, since numbers shift as the agent edits. */
export async function asMessage(comments: readonly LineComment[]): Promise<string> {
  const items = []
  for (const comment of comments)
    items.push(`${await presentPlaceOf(comment)}\n> ${comment.line}\n${comment.text.trim()}`)
  return ['Please address these review comments.', ...items].join('\n\n')
}
