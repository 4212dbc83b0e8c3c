import type { Hunk } from '../../shared/files.ts'

type HunkSide = 'before' | 'after'

/** The lines of a hunk's side, as how many lie above its first and up to its last. */
function extent(hunk: Hunk, side: HunkSide): [number, number] {
  const [start, lines] = [hunk[`${side}Start`], hunk[`${side}Lines`]]
  const above = lines === 0 ? start : start - 1
  return [above, above + lines]
}

/** Where `hunks` take a line; null if they change it. Lines count from 1. */
export function lineAfter(hunks: readonly Hunk[], line: number): number | null {
  const last = hunks.findLast((hunk) => extent(hunk, 'before')[0] < line)
  if (!last) return line
  const beyond = line - extent(last, 'before')[1]
  return beyond > 0 ? extent(last, 'after')[1] + beyond : null
}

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
