export interface Line {
  readonly text: string
  /** Empty for a last line that has no line end. */
  readonly end: string
}

/** One at a time, since the lines of a large file take many times its size. */
export function* linesOf(text: string): Generator<Line> {
  const lineEnd = /\r\n|\r|\n|$/g
  for (let start = 0; start < text.length; start = lineEnd.lastIndex) {
    const match = lineEnd.exec(text)!
    yield { text: text.slice(start, match.index), end: match[0] }
  }
}

export function splitLines(text: string): Line[] {
  return [...linesOf(text)]
}

export function joinLines(lines: readonly Line[]): string {
  return lines.map(({ text, end }) => text + end).join('')
}

export function withNewlines(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n')
}

/** The line end in use at `offset`: that of its line, else that of the file's first. */
export function lineEndAt(text: string, offset: number): string {
  const lineEnd = /\r\n|\r|\n/g
  lineEnd.lastIndex = offset
  return (lineEnd.exec(text) ?? lineEnd.exec(text))?.[0] ?? '\n'
}

/** `replacement` with the line ends of the text it replaces. A line that stays keeps its own, even in a mixed file. */
export function keepLineEnds(replaced: string, replacement: string, usual: string): string {
  const before = splitLines(replaced).filter(({ end }) => end !== '')
  const byText = Map.groupBy(before.toReversed(), ({ text }) => text)
  return joinLines(
    splitLines(replacement).map(({ text, end }, index) => ({
      text,
      end: end && ((byText.get(text)?.pop() ?? before[index] ?? before.at(-1))?.end ?? usual),
    })),
  )
}

/** Counts occurrences that overlap, which `findAll` cannot give. */
export function occursTwice(text: string, wanted: string): boolean {
  const plain = withNewlines(text)
  const needle = withNewlines(wanted)
  return plain.indexOf(needle) !== plain.lastIndexOf(needle)
}

/** Where `wanted` occurs in `text`, with any line end matching any other, as offsets into `text`. */
export function findAll(text: string, wanted: string): { start: number; end: number }[] {
  const plain = withNewlines(text)
  const needle = withNewlines(wanted)
  let plainOffset = 0
  let offset = 0
  const advanceTo = (target: number): number => {
    for (; plainOffset < target; plainOffset++) offset += text.startsWith('\r\n', offset) ? 2 : 1
    return offset
  }
  const matches = []
  for (let at = plain.indexOf(needle); at >= 0; at = plain.indexOf(needle, at + needle.length)) {
    matches.push({ start: advanceTo(at), end: advanceTo(at + needle.length) })
  }
  return matches
}

const excerptLength = 500

/** A short line whole, and of a long one the part around `index`, with its place for `read`. */
export function excerpt(line: string, index: number): string {
  if (line.length <= excerptLength) return line
  const start = Math.max(0, Math.min(index - excerptLength / 4, line.length - excerptLength))
  const end = start + excerptLength
  const shown = `${start > 0 ? '…' : ''}${line.slice(start, end).toWellFormed()}${end < line.length ? '…' : ''}`
  return `${shown} [columns ${start + 1} to ${end} of ${line.length}]`
}
