import { expect, test } from 'vitest'
import { splitWords } from '../../shared/split-words.ts'

test.for([
  [' code  --wait ', ['code', '--wait']],
  ['open -a "Sublime Text"', ['open', '-a', 'Sublime Text']],
  [String.raw`open -a Sublime\ Text --title='a b'`, ['open', '-a', 'Sublime Text', '--title=a b']],
  [String.raw`"C:\Program Files\Zed\zed.exe" -n`, [String.raw`C:\Program Files\Zed\zed.exe`, '-n']],
] as const)('the editor %s is split into its words', ([line, words]) => {
  expect(splitWords(line)).toEqual(words)
})
