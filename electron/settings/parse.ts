import { isUtf8 } from 'node:buffer'
import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } from 'jsonc-parser'
import type { JSONPath, Node, ParseError } from 'jsonc-parser'
import type { z } from 'zod'

export interface Mistake {
  readonly line: number
  readonly column: number
  readonly text: string
}

const syntaxMistakes: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CommaExpected: 'a comma is missing before this',
  ColonExpected: 'a colon is missing',
  ValueExpected: 'a value is missing',
  PropertyNameExpected: 'a name in double quotes is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more text after the settings',
  InvalidEscapeCharacter: 'a backslash must be written twice',
  UnexpectedEndOfString: 'a closing double quote is missing',
  UnexpectedEndOfComment: 'a closing */ is missing',
}

/** What a file that users edit holds, or a sentence on its first mistake that starts with `name` and the place. */
export function parseFile<Value>(
  name: string,
  bytes: Buffer,
  schema: z.ZodType<Value>,
): { value: Value } | { problem: string } {
  if (!isUtf8(bytes) || bytes.includes(0)) return { problem: `${name} is not UTF-8 text. Save it as UTF-8.` }
  const parsed = parseJson(new TextDecoder().decode(bytes), schema)
  if ('value' in parsed) return parsed
  const { line, column, text } = parsed.mistake
  return { problem: `${name}:${line}:${column}: ${text}.` }
}

/** What JSON with comments holds, or its first mistake. A text with no value counts as `{}`. */
export function parseJson<Value>(text: string, schema: z.ZodType<Value>): { value: Value } | { mistake: Mistake } {
  const at = (offset: number, what: string): { mistake: Mistake } => {
    const lines = text.slice(0, offset).split(/\r\n|\r|\n/)
    return { mistake: { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, text: what } }
  }

  const errors: ParseError[] = []
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  if (errors[0]) return at(errors[0].offset, describe(errors[0], text))
  if (!root) return { value: schema.parse({}) }

  const repeated = findRepeatedName(root)
  if (repeated) return at(repeated.offset, `"${repeated.value}" is set twice`)

  const parsed = schema.safeParse(getNodeValue(root))
  if (parsed.success) return { value: parsed.data }
  const issue = parsed.error.issues[0]!
  const path = issue.path.filter((key) => typeof key !== 'symbol')
  if (issue.code !== 'unrecognized_keys') {
    return at(nearestNode(root, path).offset, `${path.join('.') || 'the settings'}: ${issue.message}`)
  }
  const unknown = [...path, ...issue.keys.slice(0, 1)]
  const node = nearestNode(root, unknown)
  return at((node.parent ?? node).offset, `there is no setting "${unknown.join('.')}"`)
}

function describe({ error, offset, length }: ParseError, text: string): string {
  const found = text.slice(offset, offset + Math.min(length, 40))
  const cause = /^\s/.test(found)
    ? 'it has a special space, as in text copied from a web page'
    : `${found} is neither a number nor text in straight double quotes`
  return syntaxMistakes[printParseErrorCode(error)] ?? `this is not JSON: ${cause}`
}

function nearestNode(root: Node, path: JSONPath): Node {
  return findNodeAtLocation(root, path) ?? nearestNode(root, path.slice(0, -1))
}

function findRepeatedName(node: Node): Node | undefined {
  const children = node.children ?? []
  const names = node.type === 'object' ? children.flatMap((property) => property.children?.[0] ?? []) : []
  return (
    names.find((name, index) => names.findIndex((other) => other.value === name.value) < index) ??
    children.map(findRepeatedName).find(Boolean)
  )
}
