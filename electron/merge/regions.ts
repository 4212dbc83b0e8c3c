import type { MarkedSpan } from '../../shared/files.ts'
import { markerSize } from '../snapshots/store/create.ts'

// Text here has one character for each byte, so that any encoding passes through unchanged.

/** Lines on which the sides disagree. `theirs` has one version for each branch that changed them. */
export interface Region {
  readonly ours: string
  readonly theirs: readonly string[]
}

export type Segment = string | Region

const markedRegion = new RegExp(
  `(?<=^|\\n)<{${markerSize}} [^\\n]*\\n(.*?)(?<=\\n)={${markerSize}}\\r?\\n(.*?)(?<=\\n)>{${markerSize}} [^\\n]*\\n`,
  'gs',
)

/** Splits git's result. Git ends a side's last line for the marker's sake, which is undone where the file did not. */
export function parseRegions(merged: string, ours: string, theirs: string): Segment[] | null {
  const segments: Segment[] = []
  let at = 0
  for (const { 0: whole, 1: left = '', 2: right = '', index } of merged.matchAll(markedRegion)) {
    segments.push(merged.slice(at, index))
    at = index + whole.length
    const asIn = (file: string, lines: string): string =>
      at === merged.length && !file.endsWith('\n')
        ? lines.replace(whole.endsWith('\r\n') ? /\r?\n$/ : /\n$/, '')
        : lines
    segments.push({ ours: asIn(ours, left), theirs: [asIn(theirs, right)] })
  }
  return segments.length > 0 ? [...segments, merged.slice(at)] : null
}

export function regionsOf(segments: readonly Segment[]): Region[] {
  return segments.filter((segment) => typeof segment !== 'string')
}

export function render(segments: readonly Segment[], choose: (region: Region, index: number) => string): Buffer {
  let index = 0
  const parts = segments.map((segment) => (typeof segment === 'string' ? segment : choose(segment, index++)))
  return Buffer.from(parts.join(''), 'latin1')
}

function lineEndIn(region: Region): string {
  return [region.ours, ...region.theirs].some((text) => text.includes('\r\n')) ? '\r\n' : '\n'
}

/** One after the other, each beginning on a line of its own. */
export function joinLines(region: Region, parts: readonly string[]): string {
  const end = lineEndIn(region)
  return parts.reduce((text, part) => (text && part && !text.endsWith('\n') ? text + end : text) + part, '')
}

export function withMarkers(segments: readonly Segment[], label: string): Buffer {
  const name = Buffer.from(label.replaceAll(/\s+/g, ' ')).toString('latin1')
  return render(segments, (region) => {
    const end = lineEndIn(region)
    const parts = [`<<<<<<< now${end}`, region.ours, `=======${end}`, ...region.theirs, `>>>>>>> ${name}${end}`]
    return joinLines(region, parts)
  })
}

/** Where `withMarkers` puts each region. */
export function spansOf(segments: readonly Segment[]): MarkedSpan[] {
  const linesIn = (text: string): number => (text ? text.split(/(?<=\n)/).length : 0)
  const spans: MarkedSpan[] = []
  let line = 0
  for (const segment of segments) {
    if (typeof segment === 'string') {
      line += linesIn(segment)
      continue
    }
    const span = { line, ours: linesIn(segment.ours), theirs: linesIn(joinLines(segment, segment.theirs)) }
    spans.push(span)
    line += span.ours + span.theirs + 3
  }
  return spans
}

const standIn = /\{\{pleach region (\d+) 5f1c9a7be04d\}\}\n/g

/** Hides each region behind one line, so that a further branch can be merged in without nesting markers. */
export function withStandIns(segments: readonly Segment[]): Buffer {
  return render(segments, (_, index) => `{{pleach region ${index} 5f1c9a7be04d}}\n`)
}

/** Puts the `earlier` regions back into the result of merging their stand-ins. */
export function withoutStandIns(merged: readonly Segment[], earlier: readonly Region[]): Segment[] {
  return merged.flatMap((segment): Segment[] => {
    if (typeof segment === 'string') {
      return segment.split(standIn).map((part, index) => (index % 2 === 1 ? (earlier[Number(part)] ?? '') : part))
    }
    const fill = (pick: (region: Region) => string | undefined): string =>
      segment.ours.replaceAll(standIn, (_, index: string) => {
        const region = earlier[Number(index)]
        return region ? (pick(region) ?? region.ours) : ''
      })
    const versions = Math.max(0, ...earlier.map(({ theirs }) => theirs.length))
    const older = Array.from({ length: versions }, (_, version) => fill(({ theirs }) => theirs[version]))
    const ours = fill((region) => region.ours)
    const theirs = [...new Set([...older, ...segment.theirs])].filter((text) => text !== ours)
    return theirs.length > 0 ? [{ ours, theirs }] : [ours]
  })
}
