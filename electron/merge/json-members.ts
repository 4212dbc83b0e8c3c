import { type Node, type ParseError, parseTree } from 'jsonc-parser'

/** A JSON value as it is written. Its node counts from the start of `source`. */
export interface Written {
  readonly source: string
  readonly node: Node
}

/** A key and its value, with the space and the comments that belong to them. */
export interface Member {
  readonly lead: string
  /** From the key up to the value. */
  readonly name: string
  readonly value: Written
  readonly beforeComma: string
  /** The comments on the rest of its last line. */
  readonly remark: string
}

/** An object, cut so that its members can come, go and move. */
export interface Members {
  /** The comments on the line of the opening brace. */
  readonly remark: string
  readonly byKey: ReadonlyMap<string, Member>
  readonly endsInComma: boolean
  /** Up to the closing brace. */
  readonly tail: string
}

const blockComment = String.raw`/\*(?:(?!\*/)[^])*\*/`
const upToComma = new RegExp(String.raw`^(?:\s|//[^\n]*\n|${blockComment})*(?=,)`)
const restOfLine = new RegExp(String.raw`^(?:[ \t]*${blockComment})*(?:[ \t]*//[^\r\n]*)?(?=[ \t]*\r?\n)`)

/** Null for what is not JSON, with or without comments. The text has one character for each byte. */
export function parseJson(source: string): Written | null {
  const errors: ParseError[] = []
  const node = parseTree(source.replace(/^\xef\xbb\xbf/, '   '), errors, { allowTrailingComma: true })
  return node && errors.length === 0 ? { source, node } : null
}

export function endOf({ offset, length }: Node): number {
  return offset + length
}

export function textOf({ source, node }: Written): string {
  return source.slice(node.offset, endOf(node))
}

/** Null for anything but an object with distinct keys. */
export function membersOf({ source, node }: Written): Members | null {
  if (node.type !== 'object') return null
  const properties = node.children ?? []
  let gap = ''
  const enterGap = (start: number, next: Node | undefined): void => {
    gap = source.slice(start, next?.offset ?? endOf(node) - 1)
  }
  function take(pattern: RegExp): string {
    const taken = pattern.exec(gap)?.[0] ?? ''
    gap = gap.slice(taken.length)
    return taken
  }

  enterGap(node.offset + 1, properties[0])
  const remark = take(restOfLine)
  const byKey = new Map<string, Member>()
  let endsInComma = false
  for (const [index, { offset, children: [key, value] = [] }] of properties.entries()) {
    if (!key || !value || byKey.has(String(key.value))) return null
    const lead = gap
    enterGap(endOf(value), properties[index + 1])
    const beforeComma = take(upToComma)
    endsInComma = take(/^,/) !== ''
    const name = source.slice(offset, value.offset)
    byKey.set(String(key.value), { lead, name, value: { source, node: value }, beforeComma, remark: take(restOfLine) })
  }
  return { remark, byKey, endsInComma, tail: gap }
}
