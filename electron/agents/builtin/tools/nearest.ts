import { maskSecrets } from '../../secrets.ts'
import { excerpt, linesOf, withNewlines } from './lines.ts'

/** A change quotes text that its file does not have. */
export class Miss extends Error {
  readonly #text: string
  readonly #wanted: string

  constructor(message: string, text: string, wanted: string) {
    super(message)
    this.#text = text
    this.#wanted = wanted
  }

  /** Masks first, since a line that is cut could keep half a secret. */
  explain(secrets: readonly string[]): string {
    return `${this.message}\n${describeNearest(maskSecrets(this.#text, secrets), this.#wanted)}`
  }
}

const mostLinesCompared = 200
const linesAround = 6

/** Each is applied on top of those before it, until two lines agree. */
const differences: readonly (readonly [tidy: (line: string) => string, name: string])[] = [
  [(line) => line.trimEnd(), 'white space at the end'],
  [(line) => line.trimStart(), 'indentation'],
  [
    (line) =>
      line
        .normalize()
        .replaceAll(/\p{Cf}/gu, '')
        .replaceAll(/[^\S \t]/g, ' '),
    'invisible characters',
  ],
  [(line) => line.replaceAll(/\s/g, ''), 'white space inside the line'],
  [(line) => line.replaceAll(/["`‘’“”]/g, "'"), 'the kind of quotes'],
  [(line) => line.replaceAll(/\p{Pd}/gu, '-'), 'the kind of dashes'],
  [(line) => line.replaceAll('\\', ''), 'backslashes'],
  [(line) => line.toLowerCase(), 'upper and lower case'],
]

/** Shows the lines of `text` that are most like `quoted`, and names the first difference. */
export function describeNearest(text: string, quoted: string): string {
  const given = withNewlines(quoted).replace(/\n$/, '').split('\n').slice(0, mostLinesCompared)
  const isNumbered = given.every((line) => /^\s*\d+\t/.test(line))
  const wanted = isNumbered ? given.map((line) => line.replace(/^\s*\d+\t/, '')) : given
  const start = likeliestStart(text, wanted)
  if (start === null) return 'Nothing in the file is like it. Read the file again.'
  const found = linesOf(text)
    .drop(start)
    .take(wanted.length)
    .map((line) => line.text)
    .toArray()
  const differing = wanted.findIndex((line, index) => !fits(found[index], line, index, wanted.length))
  const at = Math.max(0, Math.min(differing, found.length - 1))
  const shown = found.flatMap((line, index) => {
    const [word = ''] = wordsOf(wanted[index]!).toSorted((one, other) => other.length - one.length)
    const near = Math.max(0, line.toLowerCase().indexOf(word))
    return Math.abs(index - at) > linesAround ? [] : `${start + index + 1}\t${excerpt(line, near)}`
  })
  const remarks = [
    isNumbered && 'Your text has line numbers, which are not in the file.',
    differing >= found.length && 'The file ends there, and your text goes on.',
    differing === at && `Line ${start + at + 1} ${difference(found[at]!, wanted[at]!)}.`,
  ]
  return ['The nearest is:', ...shown, ...remarks.filter(Boolean)].join('\n')
}

function wordsOf(line: string): string[] {
  return [...new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+/gu))]
}

/** Each word of the file votes for the starts that would line it up with the same word of `wanted`. */
function likeliestStart(text: string, wanted: readonly string[]): number | null {
  const words = wanted.flatMap((line, index) => wordsOf(line).map((word) => ({ word, index })))
  const places = Map.groupBy(words, ({ word }) => word)
  const votes = new Map<number, number>()
  let best = { start: 0, votes: 0 }
  let at = 0
  for (const line of linesOf(text)) {
    for (const { word, index } of wordsOf(line.text).flatMap((each) => places.get(each) ?? [])) {
      const start = at - index
      votes.set(start, (votes.get(start) ?? 0) + word.length)
      if (start >= 0 && votes.get(start)! > best.votes) best = { start, votes: votes.get(start)! }
    }
    votes.delete(at++ - wanted.length)
  }
  return best.votes * 3 > words.reduce((sum, { word }) => sum + word.length, 0) ? best.start : null
}

/** A quotation may begin and end inside a line. */
function fits(line: string | undefined, wanted: string, index: number, count: number): boolean {
  if (line === undefined) return false
  if (count === 1) return line.includes(wanted)
  return index === 0 ? line.endsWith(wanted) : index === count - 1 ? line.startsWith(wanted) : line === wanted
}

function difference(line: string, wanted: string): string {
  const indentOf = (text: string): string => {
    const indent = /^[ \t]*/.exec(text)![0]
    const counts = Object.entries({ tab: indent.split('\t').length - 1, space: indent.split(' ').length - 1 })
    const parts = counts.flatMap(([name, count]) => (count > 0 ? `${count} ${name}${count > 1 ? 's' : ''}` : []))
    return parts.join(' and ') || 'none'
  }
  let [theirs, yours] = [line, wanted]
  for (const [tidy, name] of differences) {
    ;[theirs, yours] = [tidy(theirs), tidy(yours)]
    const areAlike =
      theirs === yours || (yours !== '' && theirs.includes(yours) && !line.includes(wanted) && !/^\s/.test(yours))
    if (!areAlike) continue
    const detail = name === 'indentation' ? `: the file has ${indentOf(line)}, and yours has ${indentOf(wanted)}` : ''
    return `differs from yours in ${name}${detail}`
  }
  return `is the first that differs. Yours is ${JSON.stringify(excerpt(wanted, 0))}`
}
