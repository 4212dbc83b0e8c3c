import { describe, expect } from 'vitest'
import { snapshotWith } from '../../electron/snapshots/apply.ts'
import { test, watchers, type Workspace } from './workspace.ts'

async function captured(workspace: Workspace): Promise<string[]> {
  const paths = await (await workspace.store()).listPaths(await workspace.snapshot())
  return paths.filter((path) => !path.endsWith('.gitignore'))
}

test('only what can be made again is left out', async ({ workspace }) => {
  workspace.sh(`printf '*/\n!app/\n' >.gitignore; mkdir app; touch app/Cargo.toml
    for folder in .vscode data/build data/__pycache__ target app/target dist node_modules env tagged; do
      mkdir -p $folder; touch $folder/f
    done
    touch env/pyvenv.cfg tagged/CACHEDIR.TAG`)
  expect(await captured(workspace)).toEqual(['.vscode/f', 'app/Cargo.toml', 'data/build/f', 'target/f'])
})

test('a folder that was not captured when a step ran is not touched by its revert', async ({ workspace }) => {
  workspace.sh('echo data/ >.gitignore; mkdir data; echo 1 >data/old')
  const store = await workspace.store()
  const { before, after } = await workspace.step('echo 2 >data/old; echo 2 >data/new; echo 2 >a')
  const asEarlierVersionsDid = (snapshot: string) => snapshotWith(store, snapshot, [{ path: 'data', after: null }])
  await workspace.revert({ before: await asEarlierVersionsDid(before), after: await asEarlierVersionsDid(after) })
  expect(workspace.sh('ls; cat data/*')).toBe('data\n2\n2\n')
})

test('an environment of which an earlier version captured the top neither goes nor returns in part', async ({
  workspace,
}) => {
  const store = await workspace.store()
  workspace.sh('echo 1 >a')
  const step = await workspace.step(`mkdir -p env/bin; touch env/pyvenv.cfg env/bin/python; echo 2 >a`)
  const after = await snapshotWith(store, step.after, [{ path: 'env/bin', after: null }])
  expect((await workspace.revert({ ...step, after })).skipped).toMatchObject([{ path: 'env' }])
  expect(workspace.sh('cat a; ls env')).toBe('1\nbin\npyvenv.cfg\n')

  const removal = await workspace.step('rm -r env; echo 2 >a')
  const before = await snapshotWith(store, removal.before, [{ path: 'env/bin', after: null }])
  expect((await workspace.revert({ ...removal, before })).skipped).toMatchObject([{ path: 'env' }])
  expect(workspace.sh('cat a; ls')).toBe('1\na\n')
})

test("a database's files go back together, or stay if one was written since", async ({ workspace }) => {
  workspace.sh(
    'echo data/ >.gitignore; mkdir -p data/pg; cd data; touch pg/PG_VERSION; echo 1 | tee {used,idle}.db pg/a',
  )
  const step = await workspace.step('cd data; echo 2 | tee {used,idle}.db{,-wal} pg/a')
  workspace.sh('cd data; echo 3 | tee used.db-wal pg/b')
  expect((await workspace.revert(step)).skipped).toMatchObject([{ path: 'data/pg' }, { path: 'data/used.db' }])
  expect(workspace.sh('cd data; cat idle* used.db pg/a')).toBe('1\n2\n2\n')
})

describe.each([
  ['on', watchers.on],
  ['off', watchers.off],
])('with the watcher %s', (_, limits) => {
  test.beforeEach(({ workspace }) => workspace.watchWith(limits))

  test('the smallest ignored folders get the budget, and the others are listed whole', async ({ workspace }) => {
    Object.assign(workspace.settings.limits, { ignoredFiles: 5, ignoredMegabytes: 0.001, workspaceFiles: 1 })
    workspace.sh(`echo '*/' >.gitignore; mkdir a b heavy many; touch a/{1,2,3} b/1 many/{1..6}; seq 999 >heavy/1`)
    expect(await captured(workspace)).toEqual(['a/1', 'a/2', 'a/3', 'b/1'])
    await workspace.step('touch a/4 b/2')
    expect(await captured(workspace)).toEqual(['b/1', 'b/2'])
    expect(await workspace.uncovered()).toEqual(['a'])
    await workspace.revert(await workspace.step('rm many/{2..6}; echo 1 >many/1'))
    expect(await workspace.uncovered()).toEqual(['many'])
    expect(await captured(workspace)).toEqual(['b/1', 'b/2', 'many/1'])
    expect(await workspace.read('many/1')).toBe('1\n')
  })

  test('no file is read of a folder that outgrows the budget', async ({ workspace }) => {
    workspace.settings.limits.ignoredFiles = 5
    workspace.sh('echo data/ >.gitignore; mkdir -p data/deep')
    await workspace.step('for n in {1..6}; do echo $n >data/deep/$n; done')
    const { directory } = await workspace.store()
    const found = workspace.sh(`git hash-object data/deep/* | git -C '${directory}' cat-file --batch-check`)
    expect(found.match(/missing/g)).toHaveLength(6)
  })

  test('a folder that ignores itself goes and comes back whole, or stays whole', async ({ workspace }) => {
    const made = await workspace.step(`mkdir -p runs/1; echo '*' >runs/.gitignore; echo 1 >runs/1/log`)
    const whole = workspace.contents()
    expect(await (await workspace.store()).isIgnored(made.after, 'runs')).toBe(true)
    await workspace.revert(await workspace.step(() => workspace.revert(made)))
    expect(workspace.contents()).toEqual(whole)
    workspace.sh('echo mine >runs/mine')
    expect(await workspace.revert(made)).toMatchObject({ changes: [], skipped: [{ path: 'runs' }] })
  })
})
