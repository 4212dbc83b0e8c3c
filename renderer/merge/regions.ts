import type { MarkedSpan } from '../../shared/files.ts'

export type RegionChoice = 'keep' | 'take' | 'both'

export type Region =
  | { readonly type: 'agreed'; readonly text: string }
  | {
      readonly type: 'conflict'
      readonly index: number
      readonly ours: string
      readonly theirs: string
      readonly text: string
    }

/** Splits a file with conflict markers into what both sides agree on and what they do not. */
export function splitRegions(marked: string, spans: readonly MarkedSpan[]): Region[] {
  const lines = marked.split(/(?<=\n)/)
  const between = (from: number, to?: number): string => lines.slice(from, to).join('')
  const regions: Region[] = []
  let end = 0
  for (const [index, { line, ours, theirs }] of spans.entries()) {
    regions.push({ type: 'agreed', text: between(end, line) })
    const divider = line + 1 + ours
    end = divider + theirs + 2
    const sides = { ours: between(line + 1, divider), theirs: between(divider + 1, end - 1) }
    regions.push({ type: 'conflict', index, ...sides, text: between(line, end) })
  }
  return [...regions, { type: 'agreed' as const, text: between(end) }].filter(({ text }) => text !== '')
}

/** The file with the choices made so far; an open region keeps its markers. */
export function applyChoices(regions: readonly Region[], choices: readonly (RegionChoice | null)[]): string {
  const parts = regions.map((region) => {
    if (region.type === 'agreed') return region.text
    const { ours, theirs, text, index } = region
    return { keep: ours, take: theirs, both: ours + theirs, open: text }[choices[index] ?? 'open']
  })
  return parts.join('')
}

const markerLine = /(?<=^\uFEFF?)(?:<{7}|>{7})(?: .*)?$/gm

/** Whether an edit still holds a marker. Lines of the file's own that look like one do not count. */
export function hasMarkers(edited: string, regions: readonly Region[]): boolean {
  const ownText = regions.map((region) => (region.type === 'agreed' ? region.text : region.ours + region.theirs))
  const own = new Set(ownText.join('').match(markerLine))
  return (edited.match(markerLine) ?? []).some((line) => !own.has(line))
}
