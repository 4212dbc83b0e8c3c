import type { MarkedSpan } from '../../shared/files.ts'
import { markerSize } from '../snapshots/store/create.ts'
import { type Edit, linesOf, type Segment, type Wording, wordingsOf } from './regions.ts'

const markedRegion = new RegExp(
  `(?<=^|\\n)<{${markerSize}} [^\\n]*\\n(.*?)(?<=\\n)={${markerSize}}\\r?\\n(.*?)(?<=\\n)>{${markerSize}} [^\\n]*\\n`,
  'gs',
)

/** A merged text with our side of each conflict, and the edits that give it their side. */
export type Marked = { readonly kept: string; readonly conflicts: readonly Edit[] }

/** Git ends a side's last line for the marker's sake, which is undone where the file did not. */
export function readMarkers(merged: string, ours: string, theirs: string): Marked {
  const conflicts: Edit[] = []
  let [kept, at, end] = ['', 0, 0]
  for (const { 0: whole, 1: left = '', 2: right = '', index } of merged.matchAll(markedRegion)) {
    const agreed = merged.slice(at, index)
    at = index + whole.length
    const asIn = (file: string, lines: string): string =>
      at === merged.length && !file.endsWith('\n')
        ? lines.replace(whole.endsWith('\r\n') ? /\r?\n$/ : /\n$/, '')
        : lines
    const start = end + linesOf(agreed).length
    end = start + linesOf(left).length
    kept += agreed + asIn(ours, left)
    conflicts.push({ start, end, text: asIn(theirs, right) })
  }
  return { kept: kept + merged.slice(at), conflicts }
}

function lineEndIn(texts: readonly string[]): string {
  return texts.some((text) => text.includes('\r\n')) ? '\r\n' : '\n'
}

/** One after the other, each beginning on a line of its own. */
export function joinLines(parts: readonly string[], end = lineEndIn(parts)): string {
  return parts.reduce((text, part) => (text && part && !text.endsWith('\n') ? text + end : text) + part, '')
}

/** A side between the first and the last has the marker that git gives a base, which editors know. */
function marked(wordings: readonly Wording[]): string {
  if (wordings.length < 2) return wordings[0]?.text ?? ''
  const end = lineEndIn(wordings.map(({ text }) => text))
  const parts = wordings.flatMap(({ label, text }, index) => {
    const name = Buffer.from(label.replaceAll(/\s+/g, ' ')).toString('latin1')
    if (index === wordings.length - 1) return [`=======${end}`, text, `>>>>>>> ${name}${end}`]
    return [`${index === 0 ? '<<<<<<<' : '|||||||'} ${name}${end}`, text]
  })
  return joinLines(parts, end)
}

export function withMarkers(segments: readonly Segment[], ourLabel: string): string {
  return segments.map((segment) => marked(wordingsOf(segment, ourLabel))).join('')
}

/** Where `withMarkers` puts each conflict. */
export function spansOf(segments: readonly Segment[], ourLabel: string): MarkedSpan[] {
  const spans: MarkedSpan[] = []
  let line = 0
  for (const segment of segments) {
    const sides = wordingsOf(segment, ourLabel).map(({ label, text }) => ({ label, lines: linesOf(text).length }))
    if (sides.length > 1) spans.push({ line, sides })
    line += sides.reduce((sum, { lines }) => sum + lines, sides.length > 1 ? sides.length + 1 : 0)
  }
  return spans
}
