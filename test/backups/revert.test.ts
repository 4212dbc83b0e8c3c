import { expect } from 'vitest'
import { resolvePlan, toFileDiffs } from '../../electron/merge/plan.ts'
import { hunksOf } from '../../electron/merge/hunks.ts'
import { contentOf } from '../../electron/review/content.ts'
import { unifiedDiff } from '../../electron/merge/unified-diff.ts'
import { blobOf } from '../../electron/snapshots/manifest.ts'
import type { Resolution } from '../../shared/files.ts'
import { lineAcross } from '../../shared/hunk-lines.ts'
import { test } from './workspace.ts'

const lines = (words: string): string => `${words.replaceAll(' ', '\n')}\n`

test('a revert keeps what was typed between two tool calls, and after them', async ({ workspace }) => {
  await workspace.write('a', lines('1 2 3 4 5 6 7'))
  const first = await workspace.step(() => workspace.write('a', lines('one 2 3 4 5 6 7')))
  await workspace.write('a', lines('one 2 3 four 5 6 7'))
  const second = await workspace.step(() => workspace.write('a', lines('uno 2 3 four 5 6 7')))
  await workspace.write('a', lines('uno 2 3 four 5 6 seven'))
  await workspace.revert([first, second])
  expect(await workspace.read('a')).toBe(lines('1 2 3 four 5 6 seven'))
})

test('a revert follows a later rename', async ({ workspace }) => {
  await workspace.write('old', lines('1 2 3 4 5'))
  const step = await workspace.step(() => workspace.write('old', lines('one 2 3 4 5')))
  workspace.sh('mkdir d; mv old d/new; chmod 600 d/new')
  await workspace.revert(step)
  expect(workspace.contents()).toEqual({ d: 'folder 755', 'd/new': `600 ${lines('1 2 3 4 5')}` })
})

test('one file goes back with its new folders, and the others stay', async ({ workspace }) => {
  const step = await workspace.step('mkdir -p x/y z; touch x/y/a z/b z/c')
  await workspace.revert(step, { files: ['x/y/a', 'z/b'] })
  expect(Object.keys(workspace.contents())).toEqual(['z', 'z/c'])
  await expect(workspace.planRevert(step, { files: ['other'] })).rejects.toMatchObject({ code: 'NotFoundError' })
})

test.for([
  [0, '1\r\n2\r\ncaf\xe9\r\n5\r\nsix'],
  [1, 'zero\r\n1\r\n2\r\ncaf\xe9\r\n4\r\n5\r\nsix'],
  [2, 'zero\r\n1\r\n2\r\ncaf\xe9\r\n5\r\n6'],
] as const)('hunk %i goes back alone, byte for byte', async ([index, expected], { workspace }) => {
  await workspace.write('a', Buffer.from('1\r\n2\r\ncaf\xe9\r\n4\r\n5\r\n6', 'latin1'))
  const step = await workspace.step(String.raw`printf 'zero\r\n1\r\n2\r\ncaf\351\r\n5\r\nsix' >a`)
  await workspace.revert(step, { hunk: { path: 'a', index } })
  expect(workspace.contents().a?.slice(4)).toBe(expected)
})

test('an ignored file that changed again is left and listed', async ({ workspace }) => {
  workspace.sh(`echo '*.log' >.gitignore; echo 1 >app.log; echo 1 >a`)
  const step = await workspace.step('echo 2 >>app.log; echo 2 >a')
  workspace.sh('echo 3 >>app.log')
  expect((await workspace.revert(step)).skipped.map(({ path }) => path)).toEqual(['app.log'])
  expect(workspace.sh('cat a app.log')).toBe('1\n1\n2\n3\n')
})

test.for<[Resolution, string]>([
  ['keep', 'mine\n=======\na\nb\nc\nalso mine\nd\ne\nf\ng\nmy end'],
  ['take', 'old\na\nb\nc\nalso mine\nd\ne\nf\ng\nend'],
  [{ hunks: ['keep', 'both'] }, 'mine\n=======\na\nb\nc\nalso mine\nd\ne\nf\ng\nmy end\nend'],
  [{ text: 'by hand' }, 'by hand'],
  [
    'markers',
    '<<<<<<< now\nmine\n=======\n=======\nold\n>>>>>>> the revert\na\nb\nc\nalso mine\nd\ne\nf\ng\n<<<<<<< now\nmy end\n=======\nend\n>>>>>>> the revert\n',
  ],
])('an overlap is a conflict, which %j resolves', async ([resolution, expected], { workspace }) => {
  await workspace.write('a', 'old\na\nb\nc\nd\ne\nf\ng\nend')
  const step = await workspace.step(() => workspace.write('a', 'agent\na\nb\nc\nd\ne\nf\ng\nagent'))
  await workspace.write('a', 'mine\n=======\na\nb\nc\nalso mine\nd\ne\nf\ng\nmy end')
  const plan = await workspace.planRevert(step)
  expect(plan).toMatchObject({ changes: [], conflicts: [{ path: 'a', kind: 'content' }] })
  await workspace.apply(await resolvePlan(plan, { resolutions: { a: resolution } }))
  expect(await workspace.read('a')).toBe(expected)
})

test('a change is shown as files, hunks, blame and a patch that git applies', async ({ workspace }) => {
  await workspace.write('d/café.txt', lines('1 2 3 4'))
  const step = await workspace.step(`printf '0\n1\n2\nfour\n' >d/café.txt; mkdir -p empty new; echo n >new/n`)
  const store = await workspace.store()
  const changes = await store.diff(step.before, step.after)
  expect(toFileDiffs(changes).map(({ path, change }) => `${change} ${path}`)).toEqual([
    'modified d/café.txt',
    'added empty',
    'added new/n',
  ])
  const hunks = await hunksOf(store, [blobOf(changes[0]!.before), blobOf(changes[0]!.after)])
  expect(hunks).toEqual([
    { index: 0, beforeStart: 0, beforeLines: 0, afterStart: 1, afterLines: 1 },
    { index: 1, beforeStart: 3, beforeLines: 2, afterStart: 4, afterLines: 1 },
  ])
  expect([1, 2, 3, 4].map((line) => lineAcross(hunks, 'after', line))).toEqual([null, 1, 2, null])
  expect([1, 2, 3, 4].map((line) => lineAcross(hunks, 'before', line))).toEqual([2, 3, null, null])
  await workspace.write('../patch', await unifiedDiff(store, changes))
  await workspace.git('apply', '--reverse', '../patch')
  expect([await workspace.read('d/café.txt'), await workspace.exists('new/n')]).toEqual([lines('1 2 3 4'), false])
})

test.for([
  [Buffer.from('caf\xe9', 'latin1'), { type: 'text', text: 'café' }],
  [Buffer.from('\uFEFFhi', 'utf16le'), { type: 'text', text: '\uFEFFhi' }],
  [Buffer.from('89504e470d0a1a0a00', 'hex'), { type: 'image', dataUrl: 'data:image/png;base64,iVBORw0KGgoA' }],
  [Buffer.of(1, 0, 2), { type: 'binary', size: 3 }],
  [Buffer.alloc(3 << 20, 'a'), { type: 'huge' }],
] as const)('a blob is shown as what it is (%#)', ([bytes, expected]) => {
  expect(contentOf(bytes)).toMatchObject(expected)
})
