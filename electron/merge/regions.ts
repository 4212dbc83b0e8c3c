import { distinct } from './distinct.ts'

// Text here has one character for each byte, so that any encoding passes through unchanged.

/** Some of the target's lines, and what each branch that changed them has in their place. */
export interface Region {
  readonly ours: string
  /** By label, in the order of their merging. */
  readonly theirs: ReadonlyMap<string, string>
  /** False where the branches' changes combine, and each of `theirs` is the result. */
  readonly isDisputed: boolean
}

export type Segment = string | Region

/** Puts `text` in the place of the lines from `start` up to `end`, counted from 0. */
export interface Edit {
  readonly start: number
  readonly end: number
  readonly text: string
}

export interface Wording {
  readonly label: string
  readonly text: string
}

export function linesOf(text: string): string[] {
  return text ? text.split(/(?<=\n)/) : []
}

export function render(segments: readonly Segment[], choose: (region: Region) => string): string {
  return segments.map((segment) => (typeof segment === 'string' ? segment : choose(segment))).join('')
}

export function lastOf({ theirs, ours }: Region): string {
  return [...theirs.values()].at(-1) ?? ours
}

/** A region as `label` finds it or has left it. Where others dispute it, that is the target's lines. */
export function seenBy(label: string): (region: Region) => string {
  return (region) => region.theirs.get(label) ?? (region.isDisputed ? region.ours : lastOf(region))
}

/** The versions to choose from, the target's first. A segment that needs no choice has one. */
export function wordingsOf(region: Segment, ourLabel: string): Wording[] {
  if (typeof region === 'string' || !region.isDisputed) return [{ label: ourLabel, text: render([region], lastOf) }]
  const theirs = Array.from(region.theirs, ([label, text]) => ({ label, text }))
  return distinct([{ label: ourLabel, text: region.ours }, ...theirs], ({ text }) => text)
}

type Placed = Edit & { readonly region?: Region }

type Run = { start: number; end: number; members: Placed[] }

/** Runs of those that overlap or touch. */
function runsOf(placed: readonly Placed[]): Run[] {
  const runs: Run[] = []
  for (const member of placed.toSorted((a, b) => a.start - b.start)) {
    const run = runs.at(-1)
    if (run && member.start <= run.end) {
      run.end = Math.max(run.end, member.end)
      run.members.push(member)
    } else runs.push({ start: member.start, end: member.end, members: [member] })
  }
  return runs
}

/** Adds the edits that `label` makes to the text as it sees it. Each joins the regions that it touches. */
export function withEdits(
  segments: readonly Segment[],
  edits: readonly Edit[],
  { label, isDisputed }: { label: string; isDisputed: boolean },
): Segment[] {
  const lines: string[] = []
  const placed: Placed[] = [...edits]
  for (const segment of segments) {
    const start = lines.length
    const text = render([segment], seenBy(label))
    for (const line of linesOf(text)) lines.push(line)
    if (typeof segment !== 'string') placed.push({ start, end: lines.length, text, region: segment })
  }
  const between = (start: number, end?: number): string => lines.slice(start, end).join('')

  const result: Segment[] = []
  let done = 0
  for (const { start, end, members } of runsOf(placed)) {
    const spliced = (parts: readonly Placed[], choose: (region: Region) => string): string =>
      parts
        .map(
          (part, index) =>
            between(parts[index - 1]?.end ?? start, part.start) + render([part.region ?? part.text], choose),
        )
        .join('') + between(parts.at(-1)?.end ?? start, end)
    const earlier = members.filter(({ region }) => region)
    const added = members.filter(({ region }) => !region)
    const regions = earlier.flatMap(({ region }) => region ?? [])
    result.push(between(done, start))
    done = end
    if (added.length === 0) {
      result.push(...regions)
      continue
    }
    const text = spliced(added, lastOf)
    const disputed = isDisputed || regions.some((region) => region.isDisputed)
    const textOf = (other: string): string =>
      disputed && other !== label ? spliced(earlier, ({ theirs, ours }) => theirs.get(other) ?? ours) : text
    const labels = [...regions.flatMap(({ theirs }) => [...theirs.keys()]), label]
    const theirs = new Map(labels.map((other) => [other, textOf(other)]))
    result.push({ ours: spliced(earlier, ({ ours }) => ours), theirs, isDisputed: disputed })
  }
  return [...result, between(done)]
}
