import type { Hunk } from '../../shared/files.ts'
import { extent, type HunkSide } from '../../shared/hunk-lines.ts'

/** Whether a hunk's lines are back as they were, given the hunks that lead from each of its sides to the present. */
export function isTakenBack(hunk: Hunk, since: Record<HunkSide, readonly Hunk[]>): boolean {
  function hasChanged(side: HunkSide): boolean {
    const [start, end] = extent(hunk, side)
    return since[side].some((later) => {
      const [from, to] = extent(later, 'before')
      return from <= end && start <= to
    })
  }
  return hasChanged('after') && !hasChanged('before')
}
