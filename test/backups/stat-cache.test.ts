import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { hash } from 'node:crypto'
import { expect, vi } from 'vitest'
import { test, watchers, type Workspace } from './workspace.ts'

/** Enough files for a cache, with none so young that it would be left out. Answers with the cache's file. */
async function remembered(workspace: Workspace): Promise<string> {
  workspace.sh('mkdir d; for n in $(seq 100 299); do echo $n >d/f$n; done')
  const written = Date.now()
  await vi.waitUntil(() => Date.now() > written + 50)
  await workspace.snapshot()
  const { directory } = await workspace.store()
  await workspace.restart()
  return globSync(join(directory, 'stat-caches', '*'))[0]!
}

/** Has the cache claim that one file holds another's bytes, which shows whether that file is read. */
function mislead(file: string, change: object = {}): void {
  const contents = deserialize(readFileSync(file).subarray(40))
  const [paths, ids] = [contents.paths.split('\0'), contents.ids.match(/.{40}/g)]
  ids[paths.indexOf('d/f100')] = ids[paths.indexOf('d/f101')]
  const body = serialize({ ...contents, ids: ids.join(''), ...change })
  writeFileSync(file, Buffer.concat([Buffer.from(hash('sha1', `stat cache 1${hash('sha1', body)}`)), body]))
}

async function backedUp(workspace: Workspace, path: string): Promise<string> {
  const [snapshot, store] = [await workspace.snapshot(), await workspace.store()]
  const state = await store.stateAt(snapshot, path)
  return state?.kind === 'file' ? String(await store.readBlob(state.blob)) : ''
}

test('after a restart only the files that have changed are read, even with their size and time kept', async ({
  workspace,
}) => {
  const file = await remembered(workspace)
  mislead(file)
  workspace.sh('touch -r d/f102 ../time; echo abc >d/f102; touch -r ../time d/f102; echo new >d/new')
  expect(await backedUp(workspace, 'd/f100')).toBe('101\n')
  expect([await backedUp(workspace, 'd/f102'), await backedUp(workspace, 'd/new')]).toEqual(['abc\n', 'new\n'])
  await workspace.snapshots.release(workspace.directory)
  expect(globSync(file)).toEqual([])
})

const flip = (file: string): void => {
  const bytes = readFileSync(file)
  bytes[bytes.length >> 1]! ^= 1
  rmSync(file)
  writeFileSync(file, bytes)
}
const inStore = (file: string, pattern: string): string[] => globSync(join(file, '../../objects/pack', pattern))

test.for(
  Object.entries<(file: string) => unknown>({
    'the cache is damaged': flip,
    'a pack is damaged': (file) => inStore(file, '*.pack').map(flip),
    'an index is damaged': (file) => inStore(file, '*.idx').map(flip),
    'the packs are gone': (file) => inStore(file, '*').map((pack) => rmSync(pack)),
    'the machine may have lost power as the file was written': (file) => mislead(file, { savedAt: 1 }),
  }),
)('a file is read again when %s', async ([, harm], { workspace }) => {
  const file = await remembered(workspace)
  mislead(file)
  harm(file)
  const before = workspace.contents()
  await workspace.revert(await workspace.step('rm -r d'))
  expect(workspace.contents()).toEqual(before)
})

test.for(['on', 'off'] as const)(
  'a snapshot that is told what was written has all of it, with watching %s',
  async (mode, { workspace }) => {
    workspace.watchWith(watchers[mode])
    workspace.sh('mkdir -p d/gone other; echo 1 >d/a; echo 1 >d/unheard; echo 1 >d/gone/b; echo 1 >other/c')
    const [tracker, before] = [await workspace.tracker(), await workspace.snapshot()]
    workspace.sh(
      'echo 2 >d/a; rm -r d/gone; mkdir -p n/m; echo 2 >n/m/e; ln d/unheard ../link; echo 2 >../link; rm ../link',
    )
    const written = ['d/a', 'd/gone/b', 'd/gone', 'n', 'n/m', 'n/m/e', 'd/unheard', 'never/there']
    const after = await tracker.snapshot([], { written, isAll: true })
    expect(await workspace.changedBy({ before, after })).toEqual(written.slice(0, -1).toSorted())
    expect(await workspace.changedBy(await workspace.step('echo 2 >other/c; echo 2 >other/f'))).toEqual([
      'other/c',
      'other/f',
    ])
  },
)
