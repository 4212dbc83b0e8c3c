import { expect, test } from 'vitest'
import { spansOf, withMarkers } from '../../electron/merge/markers.ts'
import type { Segment } from '../../electron/merge/regions.ts'
import { applyChoices, hasMarkers, splitRegions, type Region } from '../../renderer/merge/regions.ts'

function disputed(ours: string, theirs: Record<string, string>): Segment {
  return { ours, theirs: new Map(Object.entries(theirs)), isDisputed: true }
}

function shown(segments: Segment[]): Region[] {
  return splitRegions(withMarkers(segments, 'now'), spansOf(segments, 'now'))
}

test("the resolver shows the host's hunks, even where a file's own lines look like markers", () => {
  const lookalike = '<<<<<<< now\na\n=======\nb\n>>>>>>> red\n'
  const regions = shown([
    lookalike,
    disputed('Install\n=======\n', { red: 'Usage\n' }),
    'between\n',
    disputed('', { red: 'one', blue: 'two' }),
  ])
  expect(regions).toMatchObject([
    { type: 'agreed', text: lookalike },
    { type: 'conflict', index: 0, sides: [{ text: 'Install\n=======\n' }, { text: 'Usage\n' }] },
    { type: 'agreed', text: 'between\n' },
    {
      type: 'conflict',
      index: 1,
      sides: [
        { label: 'now', text: '' },
        { label: 'red', text: 'one\n' },
        { label: 'blue', text: 'two\n' },
      ],
    },
  ])
})

test('editing by hand starts from the hunks chosen so far, with the line ends kept', () => {
  const regions = shown([disputed('a\r\n', { red: 'b\r\n' }), '-\r\n', disputed('c\r\n', { red: 'd\r\n' })])
  const half = applyChoices(regions, ['both', null])
  expect(half).toBe('a\r\nb\r\n-\r\n<<<<<<< now\r\nc\r\n=======\r\nd\r\n>>>>>>> red\r\n')
  expect(hasMarkers(half, regions)).toBe(true)
  expect(applyChoices(regions, ['take', 'keep'])).toBe('b\r\n-\r\nc\r\n')
})
