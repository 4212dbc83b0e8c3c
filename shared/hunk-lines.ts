import type { Hunk } from './files.ts'

export type HunkSide = 'before' | 'after'

/** The lines of a hunk's side, as how many lie above its first and up to its last. */
export function extent(hunk: Hunk, side: HunkSide): [number, number] {
  const [start, lines] = [hunk[`${side}Start`], hunk[`${side}Lines`]]
  const above = lines === 0 ? start : start - 1
  return [above, above + lines]
}

/** Where a line of one side is on the other; null if `hunks` change it. Lines count from 1. */
export function lineAcross(hunks: readonly Hunk[], from: HunkSide, line: number): number | null {
  const last = hunks.findLast((hunk) => extent(hunk, from)[0] < line)
  if (!last) return line
  const beyond = line - extent(last, from)[1]
  return beyond > 0 ? extent(last, from === 'before' ? 'after' : 'before')[1] + beyond : null
}
