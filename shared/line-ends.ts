const lineEnd = /\r\n|\r|\n/g

/** A text as a text field holds it: with LF for every line end. */
export function withPlainEnds(text: string): string {
  return text.replaceAll(lineEnd, '\n')
}

/** A text field after one edit, which ends at `selectionEnd`. */
interface Field {
  readonly value: string
  readonly selectionEnd: number
}

/** How many line ends come before the edit, and how many after it. */
function endsAround(before: string, { value, selectionEnd }: Field): { above: number; below: number } {
  let tail = 0
  const longestTail = Math.min(before.length, value.length - selectionEnd)
  while (tail < longestTail && before.at(-1 - tail) === value.at(-1 - tail)) tail++
  let head = 0
  while (head < Math.min(before.length, value.length) - tail && before[head] === value[head]) head++
  const endsIn = (part: string): number => part.split('\n').length - 1
  return { above: endsIn(value.slice(0, head)), below: endsIn(value.slice(value.length - tail)) }
}

/**
 * `text` after an edit in a text field, with its line ends back. Those outside the edit stay as they were. A line
 * inside it gets the end that it has in `original`, as after an undo, or else that of the line above.
 */
export function afterEdit(text: string, field: Field, original: string): string {
  const { above, below } = endsAround(withPlainEnds(text), field)
  const [ends, originalEnds] = [text.match(lineEnd) ?? [], original.match(lineEnd) ?? []]
  const known = new Map(original.split(lineEnd).map((line, index) => [line, originalEnds[index]]))
  const usual = ends[above - 1] ?? ends[0] ?? originalEnds[0] ?? '\n'
  const lines = field.value.split('\n')
  const newEnds = lines.slice(above, lines.length - 1 - below).map((line) => known.get(line) ?? usual)
  const allEnds = [...ends.slice(0, above), ...newEnds, ...ends.slice(ends.length - below)]
  const parts = lines.map((line, index) => line + (allEnds[index] ?? ''))
  // A CR before an empty line that ends in LF would read as one CRLF.
  return parts.map((part, index) => (part.endsWith('\r') && parts[index + 1] === '\n' ? `${part}\n` : part)).join('')
}
