import type { FileDiffMetadata } from '@pierre/diffs'

export interface LinePlace {
  readonly side: 'additions' | 'deletions'
  readonly lineNumber: number
}

export interface Row extends LinePlace {
  readonly changed: boolean
}

/** Every line of a diff in the unified order, folded or not. An unchanged line counts in the new version. */
export function rowsOf({ hunks, additionLines }: FileDiffMetadata): Row[] {
  const rows: Row[] = []
  let newLines = 0
  function addUntil(lastLine: number, changed: boolean): void {
    while (newLines < lastLine) rows.push({ side: 'additions', lineNumber: ++newLines, changed })
  }
  for (const block of hunks.flatMap(({ hunkContent }) => hunkContent)) {
    if (block.type !== 'change') continue
    addUntil(block.additionLineIndex, false)
    for (let line = 1; line <= block.deletions; line++) {
      rows.push({ side: 'deletions', lineNumber: block.deletionLineIndex + line, changed: true })
    }
    addUntil(newLines + block.additions, true)
  }
  addUntil(additionLines.length, false)
  return rows
}

export function textAt(diff: FileDiffMetadata, { side, lineNumber }: LinePlace): string {
  return (side === 'additions' ? diff.additionLines : diff.deletionLines)[lineNumber - 1]?.trimEnd() ?? ''
}

const pageRows = 20

/** The row that a key moves the cursor to from row `at`; undefined for a key that does not move it. */
export function rowAfterKey(
  key: string,
  rows: readonly Row[],
  at: number,
  isFolded: (row: Row) => boolean,
): number | undefined {
  function travel(step: 1 | -1, stops: number, isStop: (row: Row, index: number) => boolean): number {
    let reached = at
    for (let index = at + step, left = stops; left > 0; index += step) {
      const row = rows[index]
      if (!row) break
      if (isStop(row, index)) [reached, left] = [index, left - 1]
    }
    return reached
  }
  const isShown = (row: Row): boolean => row.changed || !isFolded(row)
  const startsChange = (row: Row, index: number): boolean => row.changed && !rows[index - 1]?.changed
  const moves: Partial<Record<string, () => number>> = {
    ArrowDown: () => travel(1, 1, isShown),
    ArrowUp: () => travel(-1, 1, isShown),
    PageDown: () => travel(1, pageRows, isShown),
    PageUp: () => travel(-1, pageRows, isShown),
    Home: () => rows.findIndex(isShown),
    End: () => rows.findLastIndex(isShown),
    n: () => travel(1, 1, startsChange),
    p: () => travel(-1, 1, startsChange),
  }
  return moves[key]?.()
}
