import { escapeRegExp } from 'es-toolkit'

/**
 * A command, and the arguments that make it no more destructive than it is without them. They are listed, never
 * excluded, so an abbreviation or an option that a later version adds fits no form.
 */
export interface Form {
  /** The program and its verbs. */
  readonly head: readonly RegExp[]
  /** The letters of its options without a value, which may be bundled. */
  readonly flags?: string
  /** The letters of its options that take one, attached or as the next word. None of them names a file. */
  readonly valued?: string
  /** Its long options, with `=` after those that need a value. */
  readonly long?: string
  /** Its options of any other shape. */
  readonly other?: RegExp
  /** By default any will do. */
  readonly operands?: (operands: readonly string[], args: readonly string[]) => boolean
}

export interface Fit {
  readonly head: readonly string[]
  readonly operands: readonly string[]
}

/** In `head`, `a|b` is either word and `NAME` any name. */
export function form(head: string, rest: Omit<Form, 'head'> = {}): Form {
  const patternOf = (word: string): string =>
    word === 'NAME' ? String.raw`\w[\w.:/-]*` : word.split('|').map(escapeRegExp).join('|')
  return { head: head.split(' ').map((word) => new RegExp(`^(${patternOf(word)})$`)), ...rest }
}

export const none = (operands: readonly string[]): boolean => operands.length === 0

/** How a command fits the first of `forms` that it does. */
export function fitOf(forms: readonly Form[], words: readonly string[]): Fit | null {
  for (const each of forms) {
    if (!each.head.every((pattern, index) => pattern.test(words[index] ?? ''))) continue
    const args = words.slice(each.head.length)
    const operands = operandsOf(each, args)
    if (operands && (each.operands?.(operands, args) ?? true))
      return { head: words.slice(0, each.head.length), operands }
  }
  return null
}

/** Null if an option is not the form's. `--` is given no meaning, since a program may hand on what follows it. */
function operandsOf({ flags = '', valued = '', long = '', other }: Form, args: readonly string[]): string[] | null {
  const short = new RegExp(`^-[${flags}]*(?:([${valued}])(.*))?$`, 's')
  const longs = long.split(/\s+/)
  const operands: string[] = []
  let isValue = false
  for (const word of args) {
    if (!word.startsWith('-')) {
      if (!isValue) operands.push(word)
      isValue = false
      continue
    }
    const [fits, letter, value] = short.exec(word) ?? []
    const [, name, equals = ''] = /^--([^=]+)(=)?/.exec(word) ?? []
    const isLong = name !== undefined && (longs.includes(name) || longs.includes(name + equals))
    if (fits === undefined && word !== '--' && !isLong && !other?.test(word)) return null
    isValue = letter !== undefined && value === ''
  }
  return operands
}
