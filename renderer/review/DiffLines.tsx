import { VirtualizedFileDiff, type FileDiffMetadata } from '@pierre/diffs'
import { FileDiff, useVirtualizer, type FileDiffOptions } from '@pierre/diffs/react'
import { Plus } from 'lucide-react'
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react'
import { useTheme } from '../ui/theme.ts'
import { rowAfterKey, rowsOf, textAt, type LinePlace, type Row } from './diff-rows.ts'
import { useDiffStyle } from './diff-style.ts'
import type { Pointed } from './LineAuthor.tsx'
import type { LineExtras } from './TextDiff.tsx'

const shadowStyles = `
  :host { --diffs-bg: var(--bg) !important; background: var(--bg) }
  [data-code] { overflow: clip; scrollbar-gutter: auto }
  [data-line][data-editor-active-line] { box-shadow: inset 0 0 0 1.5px var(--cursor) }
  /* The theme's grey for comments is too pale on a changed line. */
  [style*='#66707B'] { --diffs-token-light: #525a63 !important }
`

/** Pixels that stay in view above and below the cursor. */
const scrollMargin = 40

/** The library draws these as bare icons. */
function nameExpandButtons(diff: HTMLElement): void {
  for (const button of diff.shadowRoot?.querySelectorAll('[data-expand-button]:has(svg)') ?? []) {
    button.ariaLabel = 'Show unchanged lines'
  }
}

function describe(diff: FileDiffMetadata, row: Row): string {
  const state = row.changed ? { additions: 'Added line', deletions: 'Removed line' }[row.side] : 'Line'
  return `${state} ${row.lineNumber}: ${textAt(diff, row).slice(0, 200)}`
}

interface DiffLinesProps extends LineExtras {
  diff: FileDiffMetadata
  pointed: Pointed
  /** Asks which turn wrote a line. */
  onTrace: (place: LinePlace) => void
}

/** A diff's lines, with a cursor for the keyboard. Only those in view are mounted, so the cursor is not the focus. */
export function DiffLines({ diff, alwaysUnified, notes, onComment, onTrace, pointed }: DiffLinesProps): ReactNode {
  const themeType = useTheme()
  const style = useDiffStyle((chosen) => (alwaysUnified ? 'unified' : chosen.style))
  const virtualizer = useVirtualizer()
  const view = useRef<VirtualizedFileDiff<ReactNode>>(null)
  const rows = useMemo(() => rowsOf(diff), [diff])
  const annotations = useMemo(
    () => notes?.map(({ side, lineNumber, content }) => ({ side, lineNumber, metadata: content })),
    [notes],
  )
  const [cursor, setCursor] = useState<number>()
  const [whole, setWhole] = useState(false)
  const row = rows[cursor ?? -1]

  function moveTo(index: number): void {
    const target = rows[index]
    if (!target) return
    setCursor(index)
    pointed.setState({ chosen: target, hovered: undefined })
    scrollTo(target)
  }

  function scrollTo(target: Row): void {
    virtualizer?.scrollSpanIntoView({
      align: 'nearest',
      onDone() {},
      resolveSpan() {
        const span = view.current?.getLinePosition(target.lineNumber, target.side)
        return span && { top: span.top - scrollMargin, height: span.height + 2 * scrollMargin }
      },
    })
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key
    const isFolded = ({ lineNumber }: Row): boolean => view.current?.isLineInCollapsedContext(lineNumber) ?? false
    const next = rowAfterKey(key, rows, cursor ?? -1, isFolded)
    if (next !== undefined) moveTo(next)
    else if (key === 'Enter' && row) onComment?.(row, textAt(diff, row))
    else if (key === 't' && row) onTrace(row)
    else if (key === 'e') toggleWhole()
    else return
    event.preventDefault()
  }

  function toggleWhole(): void {
    setWhole(!whole)
    // Folding may hide the cursor's line, but never a changed one.
    const nearestChange = rows.findLastIndex(({ changed }, index) => changed && index <= (cursor ?? 0))
    const index = whole ? (nearestChange === -1 ? firstChange() : nearestChange) : (cursor ?? firstChange())
    moveTo(index)
    // Only then are the lines in their new places. A key may have moved the cursor on by that time.
    requestAnimationFrame(() => latest.current.showCursor())
  }

  function showCursor(): void {
    if (row) scrollTo(row)
  }

  function firstChange(): number {
    return rows.findIndex(({ changed }) => changed)
  }

  function point(side: LinePlace['side'], lineNumber: number): void {
    const index = rows.findIndex((each) => each.side === side && each.lineNumber === lineNumber)
    setCursor(index === -1 ? undefined : index)
    pointed.setState({ chosen: { side, lineNumber } })
  }

  function choose(side: LinePlace['side'], lineNumber: number): void {
    point(side, lineNumber)
    onComment?.({ side, lineNumber }, textAt(diff, { side, lineNumber }))
  }

  function unfoldNotes(): void {
    for (const { lineNumber, side } of notes ?? []) view.current?.revealLine(lineNumber, side)
  }

  function plusButton(hovered: () => LinePlace | undefined): ReactNode {
    function comment(): void {
      const place = hovered()
      if (place) choose(place.side, place.lineNumber)
    }
    return (
      <button type="button" className="line-plus" aria-label="Comment on this line" tabIndex={-1} onClick={comment}>
        <Plus />
      </button>
    )
  }

  // New options draw every line again, so they reach this render's functions through a ref.
  const latest = useRef({ point, choose, unfoldNotes, showCursor })
  useEffect(() => void (latest.current = { point, choose, unfoldNotes, showCursor }))

  const takesComments = onComment !== undefined
  const options = useMemo(
    (): FileDiffOptions<ReactNode, undefined> => ({
      themeType,
      diffStyle: style,
      diffIndicators: 'classic',
      expandUnchanged: whole,
      overflow: 'wrap',
      disableFileHeader: true,
      unsafeCSS: shadowStyles,
      onPostRender(element, instance, phase) {
        if (instance instanceof VirtualizedFileDiff) view.current = instance
        if (phase === 'mount') requestAnimationFrame(() => latest.current.unfoldNotes())
        nameExpandButtons(element)
      },
      onLineClick: ({ annotationSide, lineNumber }) => latest.current.point(annotationSide, lineNumber),
      onLineEnter: ({ annotationSide: side, lineNumber }) => pointed.setState({ hovered: { side, lineNumber } }),
      onLineLeave: () => pointed.setState(({ hovered, chosen }) => ({ hovered: chosen ? undefined : hovered })),
      ...(takesComments && {
        enableGutterUtility: true,
        onLineNumberClick: ({ annotationSide, lineNumber }) => latest.current.choose(annotationSide, lineNumber),
      }),
    }),
    [themeType, style, whole, takesComments, pointed],
  )
  useEffect(() => view.current?.setEditorActiveLine(row?.lineNumber ?? null, { side: row?.side }), [row])

  return (
    <div
      className="diff-lines"
      role="application"
      aria-label={`Lines of ${diff.name}`}
      tabIndex={0}
      onKeyDown={handleKey}
      onFocus={({ currentTarget }) => !row && currentTarget.matches(':focus-visible') && moveTo(firstChange())}
    >
      <p className="visually-hidden" aria-live="polite">
        {row && describe(diff, row)}
      </p>
      <FileDiff<ReactNode>
        fileDiff={diff}
        options={options}
        lineAnnotations={annotations}
        renderAnnotation={({ metadata }) => metadata}
        renderGutterUtility={onComment && plusButton}
      />
    </div>
  )
}
