import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { afterEdit, withPlainEnds } from '../../shared/line-ends.ts'

const mixed = 'one\r\ntwo\nthree\r\n\nfour\rlast'

/** Selects `from` in a field that holds `text`, and types `to` over it. */
function edit(text: string, from: string, to: string): string {
  const plain = withPlainEnds(text)
  return afterEdit(text, { value: plain.replace(from, to), selectionEnd: plain.indexOf(from) + to.length }, mixed)
}

test.for([
  ['two', 'twos', 'one\r\ntwos\nthree\r\n\nfour\rlast'],
  ['two\n', '', 'one\r\nthree\r\n\nfour\rlast'],
  ['one', 'o\nne', 'o\r\nne\r\ntwo\nthree\r\n\nfour\rlast'],
  ['one\ntwo', 'onetwo', 'onetwo\nthree\r\n\nfour\rlast'],
  ['two\nthree\n', 'new\n', 'one\r\nnew\r\n\nfour\rlast'],
  ['last', 'last!', 'one\r\ntwo\nthree\r\n\nfour\rlast!'],
] as const)('changing %j to %j leaves the other lines their ends', ([from, to, expected]) => {
  expect(edit(mixed, from, to)).toBe(expected)
})

test('lines that are deleted and brought back get their own ends again', () => {
  expect(edit(edit(mixed, 'two\nthree\n', ''), 'one\n', 'one\ntwo\nthree\n')).toBe(mixed)
})

test('the field shows what was typed, no edit changes nothing, and a CRLF file stays one', async () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 })
  const texts = [textOf('a', 'b', '\n', '\r', '\r\n'), textOf('a', 'b', '\n')] as const
  const property = fc.property(...texts, fc.nat(14), (text, value, caret) => {
    const field = { value, selectionEnd: Math.min(caret, value.length) }
    expect(withPlainEnds(afterEdit(text, field, text))).toBe(value)
    expect(afterEdit(text, { value: withPlainEnds(text), selectionEnd: 0 }, text)).toBe(text)
    const crlf = `${withPlainEnds(text)}\n`.replaceAll('\n', '\r\n')
    expect(afterEdit(crlf, field, crlf)).toBe(value.replaceAll('\n', '\r\n'))
  })
  await fc.assert(property, { seed: 7, numRuns: 1000 })
})
