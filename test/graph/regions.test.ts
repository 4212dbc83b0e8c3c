import { expect, test } from 'vitest'
import { spansOf, withMarkers, type Segment } from '../../electron/merge/regions.ts'
import { applyChoices, hasMarkers, splitRegions, type Region } from '../../renderer/merge/regions.ts'

function shown(segments: Segment[]): Region[] {
  return splitRegions(withMarkers(segments, 'red').toString(), spansOf(segments))
}

test("the resolver shows the host's hunks, even where a file's own lines look like markers", () => {
  const lookalike = '<<<<<<< now\na\n=======\nb\n>>>>>>> red\n'
  const regions = shown([
    lookalike,
    { ours: 'Install\n=======\n', theirs: ['Usage\n'] },
    'between\n',
    { ours: '', theirs: ['one', 'two'] },
  ])
  expect(regions).toMatchObject([
    { type: 'agreed', text: lookalike },
    { type: 'conflict', index: 0, ours: 'Install\n=======\n', theirs: 'Usage\n' },
    { type: 'agreed', text: 'between\n' },
    { type: 'conflict', index: 1, ours: '', theirs: 'one\ntwo\n' },
  ])
})

test('editing by hand starts from the hunks chosen so far, with the line ends kept', () => {
  const regions = shown([{ ours: 'a\r\n', theirs: ['b\r\n'] }, '-\r\n', { ours: 'c\r\n', theirs: ['d\r\n'] }])
  const half = applyChoices(regions, ['both', null])
  expect(half).toBe('a\r\nb\r\n-\r\n<<<<<<< now\r\nc\r\n=======\r\nd\r\n>>>>>>> red\r\n')
  expect(hasMarkers(half, regions)).toBe(true)
  expect(applyChoices(regions, ['take', 'keep'])).toBe('b\r\n-\r\nc\r\n')
})
