import { expect, test } from 'vitest'
import { readCommand, showCommand } from '../../renderer/settings/typed-command.ts'
import { readNumber } from '../../renderer/settings/typed-number.ts'

const [dollars, days, count] = [{ unit: 'USD' }, { unit: 'days' }, { wholeFrom: 1 }]

test.for([
  ['2,50', dollars, 2.5],
  ['$2.50', dollars, 2.5],
  ['2,50 $', dollars, 2.5],
  ['5 usd', dollars, 5],
  ['0,125', dollars, 0.125],
  ['1.125', dollars, 1.125],
  ['.5', dollars, 0.5],
  ['1 000', dollars, 1000],
  ['1,000,000', dollars, 1e6],
  ['30 days', days, 30],
  ['1 day', days, 1],
  ['200,000', count, 200_000],
  ['200.000', count, 200_000],
  ['200\u202F000', count, 200_000],
  ['0', { mayBeZero: true }, 0],
  ['0', { wholeFrom: 0 }, 0],
] as const)('%s is read as the number that it means', ([text, form, number]) => {
  expect(readNumber(text, form)).toBe(number)
})

test.for([
  ['$', dollars, '“$” is not a plain number'],
  ['5 €', dollars, 'not a plain number'],
  ['2 weeks', days, 'not a plain number'],
  ['500 MB', { unit: 'GB' }, 'not a plain number'],
  ['500 ms', { unit: 's' }, 'not a plain number'],
  ['1,000', dollars, 'could mean 1000 or 1'],
  ['1.500', days, 'could mean 1500 or 1.5'],
  ['200k', count, 'not a plain number'],
  ['0x10', count, 'not a plain number'],
  ['1 2', count, 'not a plain number'],
  ['2,5', count, 'a whole number, 1 or more'],
  ['-4', count, 'a whole number, 1 or more'],
  ['0', days, 'above zero'],
  ['-1', { mayBeZero: true }, 'below zero'],
] as const)('%s is refused with its cause', ([text, form, cause]) => {
  expect(() => readNumber(text, form)).toThrow(cause)
})

test.for([
  [' node  "my agent.js" --acp ', ['node', 'my agent.js', '--acp']],
  [String.raw`/opt/My\ Agent/run --say='a | b' ""`, ['/opt/My Agent/run', '--say=a | b', '']],
  [String.raw`"C:\Program Files\agent.exe" "it's"`, [String.raw`C:\Program Files\agent.exe`, "it's"]],
] as const)('the command %s is split into its words, and shown so that it reads the same again', ([line, words]) => {
  expect(readCommand(line)).toEqual(words)
  expect(readCommand(showCommand(words))).toEqual(words)
})

test.for([
  ['node "my agent.js', 'not closed'],
  ['node “my agent.js”', 'curly quotes'],
  ['DEBUG=1 agent', '“DEBUG=” needs'],
  ['~/bin/agent', '“~” needs'],
  ['cd tools && agent', '“&” needs'],
  ['$HOME/agent', '“$” needs'],
] as const)('the command %s is refused with its cause', ([line, cause]) => {
  expect(() => readCommand(line)).toThrow(cause)
})
