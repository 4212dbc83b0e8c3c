import { sidesChosen, type HunkChoice, type MarkedSpan } from '../../shared/files.ts'

export type Region =
  | { readonly type: 'agreed'; readonly text: string }
  | {
      readonly type: 'conflict'
      readonly index: number
      /** The target's first. */
      readonly sides: readonly { readonly label: string; readonly text: string }[]
      readonly text: string
    }

/** Splits a file with conflict markers into what all sides agree on and what they do not. */
export function splitRegions(marked: string, spans: readonly MarkedSpan[]): Region[] {
  const lines = marked.split(/(?<=\n)/)
  const between = (from: number, to?: number): string => lines.slice(from, to).join('')
  const regions: Region[] = []
  let at = 0
  for (const [index, span] of spans.entries()) {
    regions.push({ type: 'agreed', text: between(at, span.line) })
    at = span.line + 1
    const sides = []
    for (const { label, lines: count } of span.sides) {
      sides.push({ label, text: between(at, at + count) })
      at += count + 1
    }
    regions.push({ type: 'conflict', index, sides, text: between(span.line, at) })
  }
  return [...regions, { type: 'agreed' as const, text: between(at) }].filter(({ text }) => text !== '')
}

/** The file with one choice throughout, or with those made so far. An open region keeps its markers. */
export function applyChoices(
  regions: readonly Region[],
  choices: 'keep' | 'take' | 'both' | readonly (HunkChoice | null)[],
): string {
  const parts = regions.flatMap((region) => {
    if (region.type === 'agreed') return region.text
    const choice = typeof choices === 'string' ? choices : choices[region.index]
    return choice ? sidesChosen(choice, region.sides.length).map((side) => region.sides[side]?.text) : region.text
  })
  return parts.join('')
}

const markerLine = /(?<=^\uFEFF?)(?:<{7}|\|{7}|>{7})(?: .*)?$/gm

/** Whether an edit still holds a marker. Lines of the file's own that look like one do not count. */
export function hasMarkers(edited: string, regions: readonly Region[]): boolean {
  const own = new Set(applyChoices(regions, 'both').match(markerLine))
  return (edited.match(markerLine) ?? []).some((line) => !own.has(line))
}
