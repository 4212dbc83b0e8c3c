import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { mergeJson } from '../../electron/merge/json.ts'

const merged = (base: string, ours: string, theirs: string): Promise<string | null> =>
  mergeJson([base, ours, theirs], async () => null)

/** The base, both sides and the result, with `|` for a line's end and `'` for a quote. */
const stories = {
  'sorted keys': [
    "{|  'a': 1|}|",
    "{|  'a': 1,|  'z': 2|}|",
    "{|  'a': 1,|  'm': 3|}|",
    "{|  'a': 1,|  'm': 3,|  'z': 2|}|",
  ],
  'unsorted keys': [
    "{'z':1,'d':0}",
    "{'z':1,'y':2,'d':0}",
    "{'b':4,'z':1,'c':3,'d':0}",
    "{'b':4,'z':1,'y':2,'c':3,'d':0}",
  ],
  'reordered keys': ["{'b':1,'a':2}", "{'b':1,'c':3,'a':2}", "{'a':2,'b':1}", "{'a':2,'b':1,'c':3}"],
  'one line': ['{}', "{'b': 1}", "{'a': 2}", "{'a': 2, 'b': 1}"],
  'an object that both add': ['{}', "{ 'd': { 'b': 1 } }", "{ 'd': { 'a': 2 } }", "{ 'd': { 'a': 2, 'b': 1 } }"],
  'an object that both empty': ["{|  'a': 1,|  'b': 2|}", "{|  'a': 1|}", "{|  'b': 2|}", '{}'],
  comments: [
    "// top|{ // open|  'a': 1 // one, two|  // end|}",
    "// top|{ // open|  'a': 1, // one, two|  /* why */|  'c': 'x//y' // three|  // end|}",
    "// title|{ // open|  'a': 5, // one, two|  'b': 2|  // end|}",
    "// title|{ // open|  'a': 5, // one, two|  'b': 2,|  /* why */|  'c': 'x//y' // three|  // end|}",
  ],
  'a closing comma': [
    "{|\t'a': 1,|}",
    "{|\t'a': 1,|\t'b': 1,|}",
    "{|\t'a': 1,|\t'c': 1,|}",
    "{|\t'a': 1,|\t'b': 1,|\t'c': 1,|}",
  ],
  'a mark, and a new layout': [
    "\xef\xbb\xbf{|  'a': 1|}",
    "\xef\xbb\xbf{\r|\t'a': 1\r|}",
    "\xef\xbb\xbf{|  'a': 1,|  'b': [|    1.50|  ]|}",
    "\xef\xbb\xbf{\r|\t'a': 1,\r|\t'b': [\r|\t\t1.50\r|\t]\r|}",
  ],
  'one key with two values': ["{'a':1}", "{'a':2}", "{'a':3}", null],
  'one key added twice': ['{}', "{'a':'x y'}", "{'a':'xy'}", null],
  'changed and deleted': ["{'a':{'b':1}}", '{}', "{'a':{'b':1,'c':2}}", null],
  'a comment on what is deleted': ["{'a':1|}", '{|}', "{'a':1 // needed|}", null],
  'a key that is there twice': ["{'a':1,'a':2}", "{'a':1,'a':2,'b':1}", "{'a':1,'a':2,'c':1}", null],
  'a side that is no JSON': ['{}', "{'a':1", "{'b':1}", null],
} as const

test.for(Object.entries(stories))('JSON merges by its keys: %s', async ([, story]) => {
  const [base, ours, theirs, result = null] = story.map((text) => text?.replaceAll('|', '\n').replaceAll("'", '"'))
  expect(await merged(base!, ours!, theirs!)).toBe(result)
})

test('JSON that two sides change in different keys merges to what one would have written', async () => {
  const value = fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined, freq: 3 })
  const entry = fc.record({ base: value, changed: value, by: fc.constantFrom('ours', 'theirs', 'both') })
  const entries = fc.dictionary(fc.constantFrom('@a/b', 'b', 'c-d', 'e', 'f'), entry)
  const property = fc.asyncProperty(entries, fc.constantFrom(0, 2, 4), async (keys, indent) => {
    const sorted = Object.entries(keys).sort(([one], [other]) => one.localeCompare(other))
    const after = (...sides: string[]): string => {
      const pairs = sorted.map(([key, { base, changed, by }]) => [key, sides.includes(by) ? changed : base])
      return JSON.stringify({ name: 'shop', dependencies: Object.fromEntries(pairs) }, null, indent)
    }
    expect(await merged(after(), after('ours', 'both'), after('theirs', 'both'))).toBe(after('ours', 'theirs', 'both'))
  })
  await fc.assert(property, { seed: Number(process.env.PLEACH_SEED ?? 1), numRuns: 300 })
})
